import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { ArchiveJobView } from '#contracts';
import { useCluster } from '../support/cluster.js';
import { until } from '../support/until.js';
import { ended, fill, snapshot, TABLES, withRule } from './support.js';

const cluster = useCluster();
const archive = (dryRun = false) => ended(cluster, cluster.api.runArchive('closed', dryRun));
const restore = (request = {}) => ended(cluster, cluster.api.restore('closed', request));
const numbers = async (table: string) => (await cluster.rows(`select number::int from ${table} order by 1`)).flat();

test('an extension is a view of its root, and `required` holds by class', async () => {
  await cluster.apply(TABLES);
  await cluster.query('insert into ticket (number) values (1); insert into incident (number, impact) values (2, 9)');
  expect([await numbers('ticket'), await numbers('incident')]).toEqual([[1, 2], [2]]);
  await expect(cluster.query('insert into incident (number) values (3)')).rejects.toThrow('check constraint');
  await expect(cluster.query('insert into problem (number) values (2)')).rejects.toThrow('duplicate key');
  await expect(cluster.apply(TABLES.replace(/ {2}incident:.*\n/, ''))).rejects.toThrow(
    'cannot drop the table incident: it holds data',
  );
});

test('a rule moves records of every class with their related ones, as its dry run says', async () => {
  await cluster.apply(withRule());
  await fill(cluster, 6);
  await cluster.query('insert into view_count (ticket) select sys_id from ticket');
  const before = await snapshot(cluster);
  const did = {
    'archived comment': 6,
    'archived incident': 1,
    'archived ticket': 2,
    'cleared alert': 3,
    'deleted view_count': 3,
  };
  expect([(await archive(true)).did, await snapshot(cluster)]).toEqual([did, before]);
  expect(await archive()).toMatchObject({ state: 'succeeded', did });
  expect([await numbers('ticket'), await numbers('ar_ticket')]).toEqual([
    [1, 3, 5],
    [2, 4],
  ]);
  expect(
    await cluster.rows(
      `select i.impact, i.sys_display_owner, p.login, i.sys_display_parent from ar_incident i join person p on p.sys_id = i.owner`,
    ),
  ).toEqual([['6', 'Name 1', 'p2', '2']]);
  expect(await cluster.metric('catena_archive_records_total{rule="closed",action="archived"}')).toBe(9);
});

test.each([
  [
    'related: {}',
    'takes away records that ticket.parent and comment.ticket and alert.ticket and view_count.ticket may refer to',
  ],
  ['destroyAfter: 0d', '"destroyAfter" must be a duration from 1s'],
  [
    "where: stat = 'closed'",
    'line 16: PostgreSQL refuses the "where" of the archive rule "closed": column "stat" does not exist',
  ],
])('a rule with %s is refused', async (setting, message) => {
  const name = setting.split(':')[0]!;
  const yaml = withRule('destroyAfter: 1d').replace(new RegExp(`${name}: .*`), setting);
  await expect(cluster.apply(yaml)).rejects.toThrow(message);
});

test("the condition is checked again under the row's lock", async () => {
  await cluster.apply(withRule());
  await fill(cluster, 4);
  const reopening = await cluster.database.begin();
  await reopening.query(`update ticket set state = 'open' where number = 2`);
  const job = archive();
  await until(async () => (await cluster.query('select from pg_locks where not granted')).length);
  await reopening.commit('test');
  await job;
  expect([await numbers('ticket'), await numbers('ar_ticket')]).toEqual([[1, 2, 3], [4]]);
});

test('archiving and then restoring changes nothing', async () => {
  await cluster.apply(withRule('batchSize: 3'));
  const link = fc.option(fc.nat(7));
  const data = fc.constantFrom(null, 'null', '"text"', '{"n": 12345678901234567890.10}');
  const ticket = fc.record({
    closed: fc.boolean(),
    kind: fc.constantFrom('ticket', 'incident', 'problem'),
    parent: link,
    data,
    state: fc.string(),
  });
  const comments = fc.array(fc.record({ ticket: link, reply: link }), { minLength: 8, maxLength: 8 });
  const id = (kind: string, n: string) => `md5('${kind}' || ${n})::uuid`;
  const rows = (columns: string) => `rows from (json_to_recordset($1) as (${columns})) with ordinality r`;
  await fc.assert(
    fc.asyncProperty(fc.array(ticket, { minLength: 8, maxLength: 8 }), comments, async (tickets, notes) => {
      await cluster.query('truncate ticket, catena.restored_record cascade');
      await cluster.query(
        `insert into ticket (sys_id, sys_class, number, state, parent, data, cost, impact)
         select ${id('t', 'ordinality - 1')}, kind, ordinality, case when closed then 'closed' else state end, ${id('t', 'parent')}, data::jsonb, 1.10, 1
         from ${rows('closed boolean, kind text, parent int, data text, state text')}`,
        [JSON.stringify(tickets)],
      );
      await cluster.query(
        `with alerts as (insert into alert (name, ticket) select ordinality, ${id('t', 'ticket')} from ${rows('ticket int')})
         insert into comment (sys_id, ticket, reply_to)
         select ${id('c', 'ordinality - 1')}, ${id('t', 'ticket')}, ${id('c', 'reply')} from ${rows('ticket int, reply int')}`,
        [JSON.stringify(notes)],
      );
      const nulls = () => cluster.rows('select number from ticket where data is null order by 1');
      const before = [await snapshot(cluster), await nulls()];
      expect(await archive()).toMatchObject({ state: 'succeeded' });
      expect(await cluster.rows(`select 1 from ticket where state = 'closed'`)).toEqual([]);
      expect(await restore()).toMatchObject({ state: 'succeeded', conflicts: [] });
      expect([await snapshot(cluster), await nulls()]).toEqual(before);
    }),
    { seed: 5, numRuns: 15 },
  );
});

test('records are restored by key or condition, past a new field, and are not archived again', async () => {
  await cluster.apply(withRule());
  await fill(cluster, 10);
  await archive();
  await cluster.apply(withRule('', TABLES.replace('cost: decimal', 'cost: decimal, added: date')));
  expect((await restore({ record: '4' })).did).toEqual({
    'restored ticket': 1,
    'restored comment': 2,
    'relinked alert': 1,
  });
  for (const record of ['4', 'four'])
    await expect(restore({ record })).rejects.toThrow('holds no record with the sys_id or key (number)');
  // Ticket 2 comes too, since 8 refers to it.
  await restore({ where: 'ticket.number = 8' });
  expect([(await archive()).did, await numbers('ticket')]).toEqual([{}, [1, 2, 3, 4, 5, 7, 8, 9]]);
  await expect(cluster.apply(withRule('', TABLES.replace(/, fields: \{ impact.*/, ' }')))).rejects.toThrow(
    'holds data',
  );
  await expect(cluster.apply(TABLES)).rejects.toThrow('which only it can restore');
});

test('a conflict is reported, overwrites nothing and stops no other record', async () => {
  await cluster.apply(withRule());
  await fill(cluster, 4);
  await archive();
  await cluster.query(
    `insert into ticket (number, state) values (2, 'new'); update alert set ticket = md5('t1')::uuid where name = 'a4'`,
  );
  const { status, stdout } = await cluster.cli('archive', 'restore', 'closed', '--json');
  const { conflicts } = JSON.parse(stdout) as ArchiveJobView;
  expect(status).toBe(1);
  expect(conflicts.map(({ message }) => message).sort()).toEqual([
    'A live ticket has taken its key. Key (number)=(2) already exists. It stays archived.',
    'Its ticket has been set to another record since, and keeps that.',
  ]);
  expect(await cluster.rows('select number::int, state from ticket where number % 2 = 0 order by 1')).toEqual([
    [2, 'new'],
    [4, 'closed'],
  ]);
  expect(await numbers('ar_ticket')).toEqual([2]);
});

test('each kind of conflict keeps back only its own records', async () => {
  await cluster.apply(withRule());
  await fill(cluster, 12);
  await cluster.query(
    `update ticket set parent = null, cost = nullif(number, 4), owner = case when number = 2 then owner end`,
  );
  await archive();
  await cluster.apply(withRule('', TABLES.replace('cost: decimal', 'cost: { type: decimal, required: true }')));
  await cluster.query(`delete from person; alter table ticket add constraint by_hand check (number <> 8)`);
  const { conflicts } = await restore();
  await cluster.query('alter table ticket drop constraint by_hand');
  expect(conflicts.map(({ message }) => message).sort()).toEqual([
    expect.stringContaining('A record that it refers to is gone. Its owner was'),
    expect.stringContaining('It has no value for ticket.cost'),
    expect.stringContaining('violates check constraint "by_hand"'),
  ]);
  expect([await numbers('ar_ticket'), await numbers('ar_incident')]).toEqual([[2, 4, 8], []]);
});

test('links to records that a rule deletes do not stand in the way of a restore', async () => {
  await cluster.apply(`
tables:
  ticket: { fields: { number: integer, state: text, last_view: { references: view_count } } }
  view_count: { fields: { ticket: { references: ticket } } }
archive:
  closed: { table: ticket, where: state = 'closed', related: { view_count.ticket: delete, ticket.last_view: clear } }`);
  await cluster.query(`insert into ticket (number, state) values (1, 'closed'), (2, 'open');
    insert into view_count (ticket) select sys_id from ticket where number = 1;
    update ticket set last_view = (select sys_id from view_count)`);
  await archive();
  await cluster.query(`update ticket set state = 'closed'`);
  await archive();
  expect(await restore()).toMatchObject({ conflicts: [], did: { 'restored ticket': 2 } });
});

test('a schedule archives, and destroyAfter leaves no copy', async () => {
  await cluster.apply(withRule('schedule: { every: 1s }; destroyAfter: 1h'));
  await fill(cluster, 4);
  await cluster.query(`insert into catena.change select 0, 0, 0, sys_id, now(), '{}' from ticket`);
  await until(async () => (await numbers('ticket')).length === 2);
  await cluster.query(
    `update catena.archive_log set archived_at = archived_at - interval '2h' where record_id = md5('t2')::uuid`,
  );
  await until(async () => (await numbers('ar_ticket')).length === 1);
  const copies = `select from catena.archive_log where $1 in (record_id, root_id) union all select from catena.change where record_id = $1
    union all select from catena.cleared_link where target_id = $1 union all select from ar_comment where ticket = $1`;
  const [{ gone, kept } = {}] = await cluster.query(`select md5('t2') as gone, md5('t4') as kept`);
  expect([(await cluster.query(copies, [gone])).length, (await cluster.query(copies, [kept])).length]).toEqual([0, 6]);
});

test('a table made by hand that refers to the records stops the rule', async () => {
  await cluster.apply(withRule());
  await cluster.query('create table by_hand (ticket uuid references ticket on delete cascade)');
  const { state, message } = await archive();
  await cluster.query('drop table by_hand');
  expect([state, message]).toEqual(['failed', expect.stringContaining('The table by_hand refers to')]);
  for (let looks = 0; looks < 5; looks++) await archive(true);
  expect(await cluster.metric('catena_archive_failed{rule="closed"}')).toBe(1);
  await archive();
  expect(await cluster.metric('catena_archive_failed{rule="closed"}')).toBe(0);
});
