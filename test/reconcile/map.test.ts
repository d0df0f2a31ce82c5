import { expect, test } from 'vitest';
import { importsOn, project } from '../imports/support.js';
import { useCluster } from '../support/cluster.js';

const cluster = useCluster();
const { load, lines, summary } = importsOn(cluster);

test('operations, values, defaults and constants fill fields', async () => {
  await cluster.apply(
    project(
      {
        pc: 'key: [serial], fields: { serial: text, owner: text, mac: text, gb: decimal, kind: text, origin: text, site: text }',
      },
      {
        pcs: `table: pc, map: { serial: { ops: [serial] }, owner: { from: [first, last], ops: [{ join: " " }, uppercase] }, mac: { ops: [mac] },
        gb: { from: mb, ops: [{ scale: 1/1024 }, { round: 1 }] }, kind: { values: { "3": laptop }, default: other }, origin: { value: mdm }, site: { default: HQ } }`,
      },
    ),
  );
  const result = await load(
    'pcs',
    'serial,first,last,mac,mb,kind / ab 1,x,y,00-1B-63-84-45-E6,1536,3 / ab2,,z,,,9 / ab3,,,nope,,',
  );
  expect(result.rejected).toMatchObject([
    { line: 4, column: 'mac', value: 'nope', message: '"nope" is not a MAC address.' },
  ]);
  expect(await lines('select serial, owner, mac, gb, kind, origin, site from pc')).toEqual([
    'AB1 X Y 00:1b:63:84:45:e6 1.5 laptop mdm HQ',
    'AB2 Z null null other mdm HQ',
  ]);
});

test('a filter and the modes skip rows, the same on a second run', async () => {
  await cluster.apply(
    project(
      { pc: 'key: [tag], fields: { tag: text, v: text }' },
      {
        add: `table: pc, mode: insert, filter: { state: [Live, new], tag: { not: { matches: '^x' } } }`,
        change: 'table: pc, mode: update',
      },
    ),
  );
  const csv = 'tag,v,state / a,0,gone / a,1,live / b,1,NEW / x1,1,live';
  expect((await load('add', csv)).counts).toEqual({ inserted: 2, skipped: 2 });
  expect((await load('add', csv)).counts).toEqual({ skipped: 4 });
  expect((await load('change', 'tag,v / a,2 / c,2')).counts).toEqual({ updated: 1, skipped: 1 });
  expect((await load('add', csv)).counts).toEqual({ skipped: 4 });
  expect(await lines('select tag, v from pc')).toEqual(['a 2', 'b 1']);
});

test('onMissing: create makes each target once, for self references too', async () => {
  await cluster.apply(
    project(
      {
        site: 'key: [code], fields: { code: { type: text, match: ignore-case } }',
        person: 'key: [login], fields: { login: text, site: { references: site }, boss: { references: person } }',
      },
      { people: 'table: person, map: { site: { onMissing: create }, boss: { onMissing: create } }' },
    ),
  );
  expect((await load('people', 'login,site,boss / a,N,b / b,n,z / c,S,z')).counts).toEqual({ inserted: 3 });
  expect(
    await lines(
      'select p.login, upper(s.code), b.login from person p left join site s on s.sys_id = p.site left join person b on b.sys_id = p.boss',
    ),
  ).toEqual(['a N b', 'b N z', 'c S z', 'z null null']);
  expect(await lines('select count(*) from site')).toEqual(['2']);
});

test('a transform script changes, splits, skips and rejects rows', async () => {
  await cluster.apply(
    project({ app: 'key: [name], fields: { name: text, n: integer }' }, { apps: 'table: app, transform: row.ts' }),
    {
      'row.ts': `export default async (row, ctx) => {
      if (row.Names === 'bad') throw new Error('no');
      const [{ one }] = await ctx.db.query('select 1 as one');
      return row.Names === 'skip' ? null : row.Names.split('+').map((name) => ({ name, n: row.Count === '?' ? '?' : Number(row.Count) + one }));
    };`,
    },
  );
  const result = await load('apps', 'Names,Count / bad,0 / skip,0 / a+b,1 / c,? / d,5');
  expect(result.counts).toEqual({ inserted: 3, skipped: 1, rejected: 2 });
  expect(result.rejected).toMatchObject([
    { line: 2, reason: 'transform_failed', message: 'the transform script threw: no (row.ts line 2).' },
    { reason: 'invalid_value', message: expect.stringContaining('made it from line 5') },
  ]);
  expect(await lines('select name, n from app')).toEqual(['a 2', 'b 2', 'd 6']);
});

test('rows take a class, by their import or by the map, and references hold by class', async () => {
  await cluster.apply(
    project(
      {
        device: 'key: [tag], fields: { tag: text }',
        laptop: 'extends: device, fields: { battery: { type: integer, required: true } }',
        server: 'extends: device, fields: { racks: integer }',
        dock: 'key: [id], fields: { id: text, laptop: { references: laptop } }',
      },
      {
        plain: 'table: device',
        mixed: 'table: device, map: { sys_class: { from: type, values: { L: laptop, S: server } } }',
        laptops: 'table: laptop',
        docks: 'table: dock',
      },
    ),
  );
  expect((await load('mixed', 'tag,type,battery,racks / a,L,5,9 / b,S,5,9 / c,,, / d,L,, / e,X,,')).rejects).toEqual([
    '5 missing_value',
    '6 invalid_value',
  ]);
  expect((await load('laptops', 'tag,battery / b,1 / c,2 / f,3')).rejects).toEqual(['2 other_class']);
  expect((await load('plain', 'tag / a / g')).counts).toEqual({ inserted: 1, unchanged: 1 });
  expect(await lines('select tag, sys_class, battery, racks from device')).toEqual([
    'a laptop 5 null',
    'b server null 9',
    'c laptop 2 null',
    'f laptop 3 null',
    'g device null null',
  ]);
  expect((await load('docks', 'id,laptop / 1,a / 2,b')).rejects).toEqual(['3 missing_reference']);
});

test('diagnostics show each value and each identification, for unchanged rows too', async () => {
  await cluster.apply(
    project({ pc: 'key: [tag], fields: { tag: text }' }, { pcs: 'table: pc, map: { tag: { ops: [uppercase] } }' }),
  );
  await load('pcs', 'tag / a');
  const properties = { 'transform.verbose': 'true', 'identification.payloads': 'pcs', 'import.debug': 'true' };
  for (const [name, value] of Object.entries(properties)) await cluster.cli('property', 'set', name, value);
  const { id, counts } = await summary(await cluster.run('pcs'));
  for (const name of Object.keys(properties)) await cluster.cli('property', 'unset', name);
  const { stdout } = await cluster.cli('logs', id);
  expect(counts).toEqual({ unchanged: 1 });
  for (const line of [/uppercase: \\"A\\"/, /Identified line 2 as the record .*, by tag/, /Wrote batch 1/])
    expect(stdout).toMatch(line);
});
