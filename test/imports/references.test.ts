import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { useCluster } from '../support/cluster.js';
import { until } from '../support/until.js';
import { importsOn, project } from './support.js';

const cluster = useCluster();
const { load, lines, summary } = importsOn(cluster);

const lenient = 'maxRejected: 100%';
const site = 'key: [code], fields: { code: text, name: text }';
const item = 'key: [tag], fields: { tag: text, note: text, site: { references: site } }';
const sitesAndItems = (settings = '') =>
  cluster.apply(project({ site, item }, { sites: 'table: site', items: `table: item, ${lenient}, ${settings}` }));
const placed = () => lines('select tag, code from item left join site on site.sys_id = item.site');

describe('references', () => {
  test('by key: NA is text, and a near miss is explained', async () => {
    await sitesAndItems();
    await load('sites', 'code,name / NA,Namibia');
    const { rejected } = await load('items', 'tag,site / a,NA / b, / c,na');
    expect(rejected).toMatchObject([
      { line: 4, column: 'site', value: 'na', message: expect.stringContaining('ignore-case') },
    ]);
    expect(await placed()).toEqual(['a NA', 'b null']);
  });

  test('by another field: never an arbitrary pick', async () => {
    await sitesAndItems('map: { site: { by: { name: site }, onMissing: blank } }');
    await load('sites', 'code,name / 1,Depot / 2,Depot / 3,Yard');
    expect((await load('items', 'tag,site / a,Depot / b,Yard / c,Moon')).rejects).toEqual(['2 ambiguous_reference']);
    expect(await placed()).toEqual(['b 3', 'c null']);
  });

  test('a lookup that PostgreSQL cannot take rejects its row alone', async () => {
    const shift = 'key: [length], fields: { length: duration }';
    await cluster.apply(
      project(
        { shift, rota: 'fields: { shift: { references: shift } }' },
        { shifts: 'table: shift', rotas: 'table: rota' },
      ),
    );
    await load('shifts', 'length / 8h');
    const { counts } = await load('rotas', 'shift / 480 min / 99999999999 years / 1.5s 5ms / 8:00:00');
    expect(counts).toEqual({ inserted: 2, rejected: 2 });
  });

  test('in a compound key, and compound with dots to its own table', async () => {
    await cluster.apply(
      project(
        {
          host: 'key: [name], fields: { name: { type: text, match: ignore-case } }',
          port: 'key: [host, port], fields: { host: { references: host }, port: text, parent: { references: port } }',
        },
        { hosts: 'table: host', ports: 'table: port, map: { parent: { by: { host.name: host, port: parent } } }' },
      ),
    );
    await load('hosts', 'name / h1 / h2');
    const { rejects } = await load(
      'ports',
      'host,port,parent / h1,p0, / H2,p0.5,p0 / h2,p0, / H1,p0,p0 / h3,p0, / h1,p1,',
    );
    expect(rejects).toEqual(['5 duplicate_key', '6 missing_reference']);
    expect(
      await lines(
        'select c.port, name, p.port from port c join port p on p.sys_id = c.parent join host h on h.sys_id = p.host',
      ),
    ).toEqual(['p0.5 h2 p0']);
  });
});

describe('self references', () => {
  const people = (settings = '') =>
    cluster.apply(
      project(
        { person: 'key: [user], fields: { user: text, age: integer, manager: { references: person } }' },
        { people: `table: person, ${lenient}, ${settings}` },
      ),
    );
  const managers = () => lines('select p.user, m.user from person p left join person m on m.sys_id = p.manager');

  test('link in one run, across batches and in circles', async () => {
    await people('batchSize: 1');
    const csv = 'user,manager / u1,u2 / a,b / u2,u3 / me,me / b,a / u3,';
    expect((await load('people', csv)).counts).toEqual({ inserted: 6 });
    expect((await load('people', csv)).counts).toEqual({ unchanged: 6 });
    expect(await managers()).toEqual(['a b', 'b a', 'me me', 'u1 u2', 'u2 u3', 'u3 null']);
  });

  test('a missing target rejects the new records that lead to it, but not those that lead to a stored one', async () => {
    await people();
    await load('people', 'user,manager / old,');
    const { rejects } = await load(
      'people',
      'user,manager,age / a,b, / b,c, / c,nobody, / old,nobody, / d,old, / e,f, / f,,x',
    );
    expect(rejects).toEqual([...[2, 3, 4, 5, 7].map((line) => `${line} missing_reference`), '8 invalid_value']);
    expect(await managers()).toEqual(['d old', 'old null']);
  });

  test('onMissing: blank loads them all, and links once the target appears', async () => {
    await people('map: { manager: { onMissing: blank } }');
    await load('people', 'user,manager / a,b / b,c');
    expect(await managers()).toEqual(['a b', 'b null']);
    await load('people', 'user,manager / a,b / b,c / c,');
    expect(await managers()).toEqual(['a b', 'b c', 'c null']);
  });

  test('a constraint on the link refuses only the rows that break it', async () => {
    await people('batchSize: 2');
    await cluster.query(
      `alter table person add check (manager <> sys_id), add check (manager is not null or "user" = 'boss')`,
    );
    const { rejects } = await load('people', 'user,manager / a,b / me,me / b,boss / c,me / stray, / boss,');
    expect(rejects).toEqual(['3 refused_by_database', '5 missing_reference', '6 refused_by_database']);
    expect(await managers()).toEqual(['a b', 'b boss', 'boss null']);
  });
});

describe('a row that has not changed is still compared again', () => {
  const csv = 'tag,note,other,site / a,one,two,Depot';
  const byName = 'map: { site: { by: { name: site } } }';
  const state = () => lines('select note, code from item left join site on site.sys_id = item.site');

  test('after any change to its record, its map or its target', async () => {
    await sitesAndItems(byName);
    await load('sites', 'code,name / 1,Depot');
    await load('items', csv);
    for (const [sql, outcome, expected] of [
      ['select', 'unchanged', 'one 1'],
      [`update item set note = 'by hand'`, 'updated', 'one 1'],
      ['update item set site = null', 'updated', 'one 1'],
      ['delete from item', 'inserted', 'one 1'],
      [`update site set name = 'Old depot'`, 'rejected', 'one 1'],
      [`insert into site (code, name) values ('2', 'Depot')`, 'updated', 'one 2'],
      [`insert into site (code, name) values ('3', 'Depot')`, 'rejected', 'one 2'],
      [`delete from site where code = '3'`, 'unchanged', 'one 2'],
      [`update site set name = case code when '1' then 'Depot' end`, 'updated', 'one 1'],
    ] as const) {
      await cluster.query(sql);
      expect([sql, (await load('items', csv)).counts, await state()]).toEqual([sql, { [outcome]: 1 }, [expected]]);
    }
    await sitesAndItems(byName.replace('{', '{ note: other,'));
    await load('items', csv);
    expect(await state()).toEqual(['two 1']);
    await load('items', csv.replace('note,other', 'other,note'));
    expect(await state()).toEqual(['one 1']);
  });

  test('once the target of its self reference has another key', async () => {
    const person = 'key: [name], fields: { name: text, boss: { references: staff } }';
    await cluster.apply(project({ staff: person }, { staff: `table: staff, ${lenient}` }));
    await load('staff', 'name,boss / a,b / b, / c,');
    const feed = 'name,boss / a,b / c, / d,a';
    expect((await load('staff', feed)).counts).toEqual({ inserted: 1, unchanged: 2 });
    await cluster.query(`update staff set name = 'was b' where name = 'b'`);
    expect((await load('staff', feed)).rejects).toEqual(['2 missing_reference']);
    expect((await load('staff', `${feed} / b,`)).counts).toEqual({ inserted: 1, updated: 1, unchanged: 2 });
    expect(await lines('select s.name, b.name from staff s join staff b on b.sys_id = s.boss')).toEqual(['a b', 'd a']);
  });

  test('once a missing target appears, or another takes its key', async () => {
    await sitesAndItems('map: { site: { onMissing: blank } }');
    await load('items', csv);
    await load('sites', 'code / Depot');
    await load('items', csv);
    expect(await state()).toEqual(['one Depot']);
    await cluster.query(`update site set code = 'Old'; insert into site (code) values ('Depot')`);
    await load('items', csv);
    expect(await state()).toEqual(['one Depot']);
  });

  test('after another import has written the record; imports that agree write nothing', async () => {
    await cluster.apply(project({ site }, { left: 'table: site', right: 'table: site' }));
    await load('left', 'code,name / 1,left');
    expect((await load('right', 'code,name / 1,right')).counts).toEqual({ updated: 1 });
    expect((await load('left', 'code,name / 1,left')).counts).toEqual({ updated: 1 });
    const before = await lines('select xmin::text, name from site');
    expect((await load('right', 'name,code / left,1')).counts).toEqual({ unchanged: 1 });
    expect((await load('left', 'code,name / 1,left')).counts).toEqual({ unchanged: 1 });
    expect(await lines('select xmin::text, name from site')).toEqual(before);
  });
});

test('two imports that write the same keys at once, in opposite orders, both succeed with no duplicate', async () => {
  await cluster.apply(project({ site }, { up: 'table: site', down: 'table: site' }));
  const codes = Array.from({ length: 200 }, (_, code) => code);
  const csv = (order: number[], name: string) => `code,name\n${order.map((code) => `${code},${name}`).join('\n')}`;
  for (const [round, inserted] of [200, 0].entries()) {
    await cluster.write({
      'up.csv': csv(codes, `up ${round}`),
      'down.csv': csv([...codes].reverse(), `down ${round}`),
    });
    // Held in the middle, each has rows that the other needs.
    const gate = await cluster.gate();
    await gate.guard('site', `new.code = '100'`);
    const ids = [await cluster.start('up'), await cluster.start('down')];
    await until(async () => (await cluster.query('select from pg_locks where not granted')).length >= 2);
    await gate.open();
    const runs = await Promise.all(ids.map(async (id) => summary(await cluster.settled(id))));
    expect(runs.map(({ state }) => state)).toEqual(['succeeded', 'succeeded']);
    expect(runs.reduce((sum, { counts }) => sum + (counts['inserted'] ?? 0), 0)).toBe(inserted);
    expect(await lines('select count(*), count(distinct name) from site')).toEqual(['200 1']);
  }
});

test('neither row order nor batch size changes records or counts', async () => {
  const table =
    'key: [id], fields: { id: integer, price: decimal, site: { references: site }, parent: { references: part } }';
  const sizes = { whole: 100, single: 1, few: 4 };
  const imports = Object.entries(sizes).map(([name, size]) => [name, `table: part, ${lenient}, batchSize: ${size}`]);
  await cluster.apply(project({ site, part: table }, { sites: 'table: site', ...Object.fromEntries(imports) }));
  await cluster.query('alter table part add check (price <> 13)');
  await load('sites', 'code / A / B');
  const row = fc.tuple(
    fc.nat(11),
    fc.constantFrom('', '7', '13', '1.234', '2,5', 'x'),
    fc.constantFrom('', 'A', 'B', 'B', 'Z'),
    fc.option(fc.nat(11), { freq: 2 }),
  );
  // Which of two differing duplicates wins does depend on order, so these only repeat.
  const feeds = fc
    .uniqueArray(row, { selector: ([id]) => id, minLength: 8, maxLength: 11 })
    .map((rows) => [...rows, rows[0]!].map((cells) => cells.join(';')))
    .chain((rows) => fc.tuple(...Object.keys(sizes).map(() => fc.shuffledSubarray(rows, { minLength: rows.length }))));
  await fc.assert(
    fc.asyncProperty(feeds, fc.constantFrom('parent', 'unused'), async (orders, last) => {
      const results = [];
      for (const [index, name] of Object.keys(sizes).entries()) {
        await cluster.query('delete from part; insert into part (id, price) values (0, 7), (1, 7)');
        const { state, counts } = await load(name, [`id;price;site;${last}`, ...orders[index]!].join('\n'));
        const records = await lines(
          'select p.id, p.price, code, up.id from part p left join site s on s.sys_id = p.site left join part up on up.sys_id = p.parent',
        );
        results.push({ state, counts, records });
      }
      expect(results).toEqual(Array(3).fill({ ...results[0], state: 'succeeded' }));
    }),
    { seed: 7, numRuns: 8, endOnFailure: true },
  );
});
