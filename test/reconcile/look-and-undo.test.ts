import { expect, test } from 'vitest';
import { importsOn, project } from '../imports/support.js';
import { useCluster } from '../support/cluster.js';
import { previewsAndUndoOn } from './support.js';

const cluster = useCluster();
const { load, lines } = importsOn(cluster);
const { undo } = previewsAndUndoOn(cluster);

test('a dry run shows differences and rejects, runs no script, and leaves a failed run as it is', async () => {
  await cluster.apply(
    `
tables:
  site: { key: [code], fields: { code: text, name: text } }
  pc: { key: [tag], fields: { tag: text, site: { references: site } } }
chains:
  nightly:
    imports:
      sites: { source: { file: sites.csv }, table: site }
      pcs: { after: sites, source: { file: pcs.csv }, table: pc, absent: delete, maxAbsent: 100%, postImport: fail.ts }`,
    { 'fail.ts': `export default () => { throw new Error('ran'); };` },
  );
  const failed = await cluster.run('nightly', { 'sites.csv': 'code,name\nN,North', 'pcs.csv': 'tag,site\na,N\nb,N' });
  await cluster.write({ 'sites.csv': 'code,name\nS,South', 'pcs.csv': 'tag,site\na,S\nc,W' });
  const dry = await cluster.settled((await cluster.api.start('nightly', { dryRun: true })).id);
  expect(dry).toMatchObject({ state: 'succeeded', dryRun: true });
  expect(dry.imports.flatMap(({ preview }) => preview)).toEqual([
    { kind: 'insert', table: 'site', record: 'South', fields: { code: [null, 'S'], name: [null, 'South'] } },
    { kind: 'update', table: 'pc', record: 'a', fields: { site: ['North', 'South'] } },
    { kind: 'delete', table: 'pc', record: 'b', fields: { tag: ['b', null] } },
  ]);
  expect(await cluster.api.rejectGroups(dry.id, undefined)).toMatchObject([{ reason: 'missing_reference', count: 1 }]);
  expect(await cluster.metric('catena_chain_failed{chain="nightly"}')).toBe(1);
  expect((await cluster.resume(failed.id, { skip: true })).state).toBe('succeeded');
  await expect(cluster.api.undo(dry.id)).rejects.toThrow('it is a dry run');
});

test('undo leaves what has been changed, referred to or replaced since, and says so', async () => {
  await cluster.apply(
    project(
      { item: 'key: [tag], fields: { tag: text, n: integer }', note: 'fields: { item: { references: item } }' },
      { items: 'table: item, absent: delete, maxAbsent: 100%' },
    ),
  );
  await load('items', 'tag,n / a,1 / b,1 / x,1 / y,1');
  const { id } = await load('items', 'tag,n / a,2 / b,2 / c,2 / d,2');
  await load('items', 'n,tag / 2,a / 2,b / 2,c / 2,d');
  await cluster.query(
    `update item set n = 3 where tag = 'b'; insert into note (item) select sys_id from item where tag = 'd'; insert into item (tag, n) values ('y', 9)`,
  );
  const [report] = await undo(id);
  expect(report).toMatchObject({ name: 'items', reverted: 3, left: 3 });
  expect(report!.examples.map(({ display }) => display)).toEqual(expect.arrayContaining(['b', 'd']));
  expect(await lines('select tag, n from item')).toEqual(['a 1', 'b 3', 'd 2', 'x 1', 'y 9']);
  expect((await load('items', 'n,tag / 2,a / 2,c')).counts).toEqual({ inserted: 1, updated: 1 });
});
