import { expect, test } from 'vitest';
import { importsOn, project } from '../imports/support.js';
import { useCluster } from '../support/cluster.js';
import { Gate } from '../support/gate.js';

const cluster = useCluster();
const { load, lines, summary } = importsOn(cluster);

const PC = `key: [serial], alternateKeys: [[uuid], [host]], junk: [To be filled by O.E.M.], fields: { serial: text, uuid: text, host: text, owner: text }`;
const pcs = () => lines('select serial, uuid, host, owner from pc');

test('a record is found by native key, key and alternate keys in turn, and never by junk', async () => {
  await cluster.apply(
    project({ pc: PC }, { mdm: 'table: pc, nativeKey: id, map: { serial: { ops: [serial] } }', scan: 'table: pc' }),
  );
  await load('mdm', 'id,serial,uuid / 1,s1,u1 / 2,to be filled by o.e.m.,u2 / 3,To be filled by O.E.M.,u3');
  expect((await load('scan', 'serial,uuid,host / ,u1,h1 / S2,u2,h2 / To be filled by O.E.M.,,')).rejects).toEqual([
    '4 missing_key',
  ]);
  expect((await load('mdm', 'id,serial,uuid / 1,s9,u9')).counts).toEqual({ updated: 1 });
  expect(await pcs()).toEqual(['S2 u2 h2 null', 'S9 u9 h1 null', 'null u3 null null']);
});

test.each([1, 100])(
  'rows that cannot be told apart are rejected as possible duplicates, in batches of %i',
  async (size) => {
    await cluster.apply(project({ pc: PC }, { pcs: `table: pc, batchSize: ${size}, maxRejected: 100%` }));
    await load('pcs', 'serial,uuid,host,owner / A,,ha, / B,ub,, / C,,hc, / D,ud,,');
    await load('pcs', 'serial,uuid,host,owner / D,ud,,');
    await cluster.query(`update pc set host = 'hd' where serial = 'D'`);
    const { rejects, rejected } = await load('pcs', 'serial,uuid,host,owner / A,ub,,x / N,,hc,x / C,,h2,x / E,,h2,x');
    expect(rejects).toEqual(['2 possible_duplicate', '3 possible_duplicate', '5 duplicate_key']);
    expect(rejected[0]!.message).toMatch(/different records: "A" \(.*\) and "B"/);
    expect(await pcs()).toEqual(['A null ha null', 'B ub null null', 'C null h2 x', 'D ud hd null']);
  },
);

const RANKED = `key: [tag], precedence: { sources: [mdm, shop], fields: { owner: [shop, mdm] }, staleAfter: 7d }, fields: { tag: text, model: text, owner: text }`;

test('the stronger source wins, a weaker fills blanks, and history says why', async () => {
  await cluster.apply(project({ pc: RANKED }, { mdm: 'table: pc', shop: 'table: pc' }));
  const mdm = await load('mdm', 'tag,model,owner / a,M1,ann / b,,bob');
  const shop = await load('shop', 'tag,model,owner / a,m-one,amy / b,m-two,');
  expect(await lines('select tag, model, owner from pc')).toEqual(['a M1 amy', 'b m-two bob']);
  expect(await cluster.api.history('pc', 'a')).toMatchObject({
    changedSince: false,
    fields: [
      { field: 'tag' },
      {
        value: 'M1',
        setBy: { run: mdm.id, source: 'mdm' },
        refused: [{ source: 'shop', value: 'm-one', why: 'mdm has precedence for model.' }],
      },
      { value: 'amy', setBy: { run: shop.id, source: 'shop' }, refused: [{ source: 'mdm', value: 'ann' }] },
    ],
    changes: [{ kind: 'updated', fields: { owner: ['ann', 'amy'] } }, { kind: 'created' }],
  });
  await load('mdm', 'tag,model,owner / a,,ann / b,,bob');
  expect(await lines(`select model from pc where tag = 'a'`)).toEqual(['m-one']);
});

test.each([
  [
    'has not run',
    `update catena.import_set set created_at = created_at - interval '8d' where data_source = 'mdm'`,
    ['a weak', 'b weak'],
  ],
  [
    'has dropped a record',
    `update pc set sys_offers = jsonb_set(sys_offers, '{mdm,left}', to_jsonb(now() - interval '8d'), false)`,
    ['a strong', 'b weak'],
  ],
])('a source that %s for staleAfter gives way', async (_, age, expected) => {
  await cluster.apply(project({ pc: RANKED }, { mdm: 'table: pc', shop: 'table: pc' }));
  await load('mdm', 'tag,model / a,strong / b,strong');
  await load('mdm', 'tag,model / a,strong');
  expect((await load('shop', 'tag,model / a,weak / b,weak')).counts).toEqual({ unchanged: 2 });
  await cluster.query(age);
  await load('shop', 'tag,model / a,weak / b,weak');
  expect(await lines('select tag, model from pc')).toEqual(expected);
});

const ITEM = 'key: [tag], fields: { tag: text, n: integer }';
const tags = (letters: string) =>
  `tag,n / ${letters
    .split('')
    .map((tag) => `${tag},1`)
    .join(' / ')}`;
const live = async () => (await lines('select tag from item where sys_retired_at is null')).join('');

test('absent records are retired until they return; a rejected row is present, and an unreadable one stops all removal', async () => {
  await cluster.apply(project({ item: ITEM }, { items: 'table: item, absent: retire, maxAbsent: 50%' }));
  await load('items', tags('abcd'));
  const { id } = await load('items', `${tags('ab')} / c,many`);
  expect([await live(), (await cluster.api.run(id)).imports[0]!.removed]).toEqual(['abc', 1]);
  const unread = await load('items', `${tags('ad')} / b,1,extra`);
  expect([unread.counts, await live()]).toEqual([{ unchanged: 1, updated: 1, rejected: 1 }, 'abcd']);
  expect((await cluster.api.run(unread.id)).imports[0]!.notes).toContain(
    'Nothing was removed, since the key of 1 rows could not be read.',
  );
});

test.each([
  ['a header alone', 'tag,n', 'it has no rows', ''],
  ['too few rows', tags('az'), '3 of the 4 records', 'az'],
])('a feed with %s fails before any write, until it is allowed', async (_, csv, message, after) => {
  await cluster.apply(project({ item: ITEM }, { items: 'table: item, absent: delete' }));
  await load('items', tags('abcd'));
  const failed = await load('items', csv);
  expect([failed.state, failed.message, await live()]).toEqual(['failed', expect.stringContaining(message), 'abcd']);
  expect((await cluster.resume(failed.id)).state).toBe('failed');
  expect([(await cluster.resume(failed.id, { allowAbsent: true })).state, await live()]).toEqual(['succeeded', after]);
});

test('a record stays while another import supplies it, and only imported records can be absent', async () => {
  await cluster.apply(
    project({ item: ITEM }, { main: 'table: item, absent: delete, maxAbsent: 100%', other: 'table: item' }),
  );
  await cluster.query(`insert into item (tag) values ('m')`);
  await load('main', tags('abc'));
  await load('other', tags('bz'));
  await load('main', tags('a'));
  expect(await live()).toBe('abmz');
  await load('other', tags('z'));
  await load('main', tags('a'));
  expect(await live()).toBe('amz');
});

test('a weaker source is not compared again until its row, its target or the record changes', async () => {
  const pc = `key: [tag], precedence: { sources: [strong, weak] }, fields: { tag: text, site: { references: site } }`;
  await cluster.apply(
    project(
      { site: 'key: [code], fields: { code: text }', desktop: pc },
      { weak: 'table: desktop, maxRejected: 100%', strong: 'table: desktop' },
    ),
  );
  await cluster.query(`insert into site (code) values ('N'), ('S')`);
  await load('weak', 'tag,site / a,N');
  await load('strong', 'tag,site / a,S');
  const weak = async () => {
    const { counts } = await load('weak', 'tag,site / a,N');
    return { counts, compared: await cluster.query('select xmin::text from catena.agreement') };
  };
  const first = await weak();
  expect(first).toEqual({ counts: { unchanged: 1 }, compared: [{ xmin: expect.any(String) }] });
  expect(await weak()).toEqual(first);

  await cluster.query(`update site set code = 'gone' where code = 'N'`);
  expect((await weak()).counts).toEqual({ rejected: 1 });
  await cluster.query(`update site set code = 'N' where code = 'gone'; update desktop set site = null`);
  expect((await weak()).counts).toEqual({ updated: 1 });
});

test.each(['', ', map: { room: { blank: keep } }'])(
  'unchanged rows put their parents `within` the feed%s',
  async (map) => {
    await cluster.apply(
      project(
        { chair: 'key: [tag], fields: { tag: text, room: text }' },
        { chairs: `table: chair, absent: { action: delete, within: [room] }, maxAbsent: 100%${map}` },
      ),
    );
    await cluster.query('truncate chair');
    await load('chairs', 'tag,room / a,1 / b,1 / c,2');
    await load('chairs', 'tag,room / a,1');
    expect(await lines('select tag from chair')).toEqual(['a', 'c']);
  },
);

test('`within` looks only at the parents in the feed, and deleting follows onDelete', async () => {
  await cluster.apply(
    project(
      {
        pc: 'key: [tag], fields: { tag: text }',
        app: 'key: [pc, name], fields: { pc: { references: pc, onDelete: cascade }, name: text }',
        desk: 'fields: { pc: { references: pc, onDelete: clear } }',
        loan: 'fields: { pc: { references: pc } }',
      },
      {
        pcs: 'table: pc, absent: delete, maxAbsent: 100%',
        apps: 'table: app, absent: { action: delete, within: [pc] }, maxAbsent: 100%',
      },
    ),
  );
  await load('pcs', 'tag / a / b / c');
  await load('apps', 'pc,name / a,1 / a,2 / b,1 / c,1');
  await load('apps', 'pc,name / a,2');
  await cluster.query(
    `insert into desk (pc) select sys_id from pc where tag = 'b'; insert into loan (pc) select sys_id from pc where tag = 'c'`,
  );
  const { id } = await load('pcs', 'tag / a');
  expect(await lines('select tag, name from app join pc on pc.sys_id = app.pc')).toEqual(['a 2', 'c 1']);
  expect(await lines('select pc from desk')).toEqual(['null']);
  expect((await cluster.api.run(id)).imports[0]).toMatchObject({
    removed: 1,
    notes: ['1 absent records were not deleted, since others still refer to them.'],
  });
});

test('after a kill, absence is judged against the whole feed', async () => {
  await cluster.apply(project({ item: ITEM }, { items: 'table: item, absent: delete, batchSize: 1' }));
  await load('items', tags('abcdefgh'));
  const gate: Gate = await cluster.gate();
  await gate.guard('item', `new.tag = 'f'`);
  await cluster.write({ 'items.csv': tags('abcdefg').replaceAll('1', '2').replaceAll(' / ', '\n') });
  const id = await cluster.start('items');
  await gate.reached();
  await cluster.kill(await cluster.workerOf(id, 'items'));
  await gate.open();
  await cluster.addWorker();
  expect([(await summary(await cluster.settled(id))).counts, await live()]).toEqual([{ updated: 7 }, 'abcdefg']);
});
