import { expect, test } from 'vitest';
import { importsOn, project } from '../imports/support.js';
import { useCluster } from '../support/cluster.js';
import { previewsAndUndoOn } from './support.js';

const cluster = useCluster();
const { load, lines } = importsOn(cluster);
const { dryRun, undo } = previewsAndUndoOn(cluster);

const PC = 'key: [tag], fields: { tag: text, model: text, price: integer }';
const RANKED = `${PC}, precedence: { sources: [mdm, shop] }`;
const BOTH = { mdm: 'table: pc', shop: 'table: pc' };
const orders = [
  ['mdm', 'shop'],
  ['shop', 'mdm'],
] as const;

test.each(orders)(
  'precedence added to a shared table credits no source with the values of another, %s first',
  async (...order) => {
    await cluster.apply(project({ pc: PC }, BOTH));
    await load('mdm', 'tag,model / a,strong');
    await load('shop', 'tag,model,price / a,weak,1');
    await cluster.apply(project({ pc: RANKED }, BOTH));
    const feeds = { mdm: 'tag,model / a,strong', shop: 'tag,model,price / a,weak,2' };
    for (const name of order) await load(name, feeds[name]);
    expect(await lines('select model, price from pc')).toEqual(['strong 2']);
  },
);

test.each(orders)('the default for an omitted property is an offer like any other, %s first', async (...order) => {
  await cluster.apply(
    project({ pc: RANKED }, { ...BOTH, mdm: 'table: pc, map: { model: { default: other } }' }).replace(
      'mdm.csv',
      'mdm.csv, format: json',
    ),
  );
  const feeds = { mdm: '[{"tag":"a"},{"tag":"b","model":"M"}]', shop: 'tag,model / a, / b,weak' };
  for (const name of order) await load(name, feeds[name]);
  await load('mdm', '[{"tag":"b"},{"tag":"c","model":"N"}]');
  expect(await lines('select tag, model from pc')).toEqual(['a other', 'b M', 'c N']);
});

test('a row that names no class leaves the fields of the class that its record keeps', async () => {
  await cluster.apply(
    project(
      { port: 'key: [code], fields: { code: text }', heliport: 'extends: port, fields: { pads: integer }' },
      { ports: 'table: port, map: { sys_class: kind }' },
    ),
  );
  await load('ports', 'code,kind,pads / a,heliport,3');
  await load('ports', 'code,kind,pads / a,,3');
  expect(await lines('select code, pads from heliport')).toEqual(['a 3']);
});

test('names that Catena uses in its own SQL are names like any other', async () => {
  const names =
    'order value t s n o c id line offers version name root depth record_id table_name original was_version place pairs'.split(
      ' ',
    );
  const fields = names.map((name) => `${name}: text`).join(', ');
  await cluster.apply(
    project(
      {
        o: `key: [id], alternateKeys: [[line]], precedence: { sources: ["it's", shop], staleAfter: 1d }, fields: { ${fields}, target: { references: o, onDelete: clear } }`,
      },
      { mdm: `table: o, dataSource: "it's", absent: delete, maxAbsent: 100%`, shop: 'table: o' },
    ),
  );
  const feed = (...rows: string[]) =>
    [
      `${names.join()},target`,
      ...rows.map(
        ([id, value, target = '']) =>
          `${names.map((name) => (name === 'id' || name === 'line' ? id : value)).join()},${target}`,
      ),
    ].join(' / ');
  await load('mdm', feed('a1b', 'b1', 'c1'));
  expect((await load('shop', feed('a2c', 'd2b'))).counts).toEqual({ inserted: 1, unchanged: 1 });
  expect((await dryRun('mdm', feed('a3'))).imports[0]).toMatchObject({ rows: { updated: 1 }, removed: 2 });
  const { id } = await load('mdm', feed('a3'));
  expect((await cluster.api.history('o', 'a')).changes).toHaveLength(3);
  expect(await undo(id)).toMatchObject([{ left: 0 }]);
  expect(await lines('select id, value from o')).toEqual(['a 1', 'b 1', 'c 1', 'd 2']);
});

test('a target that PostgreSQL will not create rejects only the rows that want it', async () => {
  await cluster.apply(
    project(
      {
        site: 'key: [code], fields: { code: text }',
        pc: 'key: [tag], fields: { tag: text, site: { references: site } }',
      },
      { pcs: 'table: pc, map: { site: { onMissing: create } }' },
    ),
  );
  await cluster.query(`alter table site add check (code <> 'bad')`);
  const { counts, rejected } = await load('pcs', 'tag,site / a,N / b,bad / c,S');
  expect([counts, rejected[0]?.message]).toEqual([
    { inserted: 2, rejected: 1 },
    expect.stringContaining('site_code_check'),
  ]);
});

test('undo removes a created target that an earlier import of the run came to refer to', async () => {
  const table = 'key: [tag], fields: { tag: text, site: { references: site } }';
  await cluster.apply(
    `
tables: { site: { key: [code], fields: { code: text } }, pc: { ${table} }, desk: { ${table} } }
chains:
  both:
    imports:
      pcs: { source: { file: pcs.csv }, table: pc, batchSize: 1, map: { site: { onMissing: create } } }
      desks: { preImport: wait.ts, source: { file: desks.csv }, table: desk, map: { site: { onMissing: create } } }`,
    {
      'pcs.csv': 'tag,site\na,\nb,\nc,\nd,N',
      'desks.csv': 'tag,site\nx,N',
      'wait.ts': `export default async (ctx) => { while ((await ctx.db.query('select from pc')).length === 0) await new Promise((go) => setTimeout(go, 20)); };`,
    },
  );
  const gate = await cluster.gate();
  await gate.guard('pc', `new.tag = 'a'`);
  const id = await cluster.start('both');
  await cluster.importWhere(id, 'desks', ({ state }) => state === 'succeeded');
  await gate.open();
  await cluster.settled(id);
  await undo(id);
  expect(await lines('select code from site')).toEqual([]);
});

test('an insert-only import brings back a record that it retired', async () => {
  await cluster.apply(project({ pc: PC }, { pcs: 'table: pc, mode: insert, absent: retire, maxAbsent: 100%' }));
  await load('pcs', 'tag,model / a,1 / b,1');
  await load('pcs', 'tag,model / a,1');
  expect((await load('pcs', 'tag,model / a,2 / b,2')).counts).toEqual({ skipped: 1, updated: 1 });
  expect(await lines('select tag, model from pc where sys_retired_at is null')).toEqual(['a 1', 'b 1']);
});

test('a record that must stay spares the whole line of those that it leads to', async () => {
  await cluster.apply(
    project(
      {
        unit: 'key: [id], fields: { id: text, up: { references: unit } }',
        room: 'key: [id], fields: { id: text, unit: { references: unit, onDelete: cascade }, payer: { references: unit } }',
        loan: 'fields: { room: { references: room } }',
      },
      { units: 'table: unit, absent: delete, maxAbsent: 100%', rooms: 'table: room', loans: 'table: loan' },
    ),
  );
  await load('units', 'id,up / a, / b,a / c,b / d,c / e, / f, / z,');
  await load('rooms', 'id,unit,payer / lent,c, / beside,c,e / free,d,f');
  await load('loans', 'room / lent');
  await load('units', 'id,up / z,');
  expect(await lines('select id from unit union all select id from room')).toEqual('a b beside c e lent z'.split(' '));
});

test('a source that takes over a record made by hand is credited only with what it says', async () => {
  await cluster.apply(project({ pc: RANKED }, BOTH));
  await cluster.query(`insert into pc (tag, price) values ('a', 1)`);
  await load('mdm', 'tag,model / a,strong');
  await load('shop', 'tag,model,price / a,weak,2');
  expect(await lines('select model, price from pc')).toEqual(['strong 2']);
});

test('a record stays while an insert-only import passes over its row', async () => {
  await cluster.apply(
    project({ pc: PC }, { main: 'table: pc, absent: delete, maxAbsent: 100%', seed: 'table: pc, mode: insert' }),
  );
  await load('main', 'tag,model / a,1 / b,1');
  const { id, counts } = await load('seed', 'tag,model / a,2 / c,2');
  await load('main', 'tag,model / b,1');
  expect([counts, await lines('select tag, model from pc')]).toEqual([
    { inserted: 1, skipped: 1 },
    ['a 1', 'b 1', 'c 2'],
  ]);
  await undo(id);
  expect(await lines('select tag from pc')).toEqual(['a', 'b']);
});
