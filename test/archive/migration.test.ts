import { expect, test } from 'vitest';
import { useCluster } from '../support/cluster.js';
import { until } from '../support/until.js';
import { ended, fill, migrationIn, snapshot, withRule } from './support.js';

const cluster = useCluster();
const archive = () => ended(cluster, cluster.api.runArchive('closed'));
const referenceTypes = async () =>
  (
    await cluster.query(
      `select distinct data_type from information_schema.columns where table_name like 'ar\\_%' and column_name in ('owner', 'ticket')`,
    )
  ).map(({ data_type }) => data_type);

test('display text becomes true ids, whatever has become of the targets, and nobody sees half', async () => {
  await cluster.apply(withRule('references: display; batchSize: 4'));
  await fill(cluster, 30);
  await archive();
  expect(await cluster.rows('select owner from ar_ticket where number = 2')).toEqual([['Name 1']]);
  await cluster.query(`update person set name = 'Renamed' where login = 'p0'; delete from person where login = 'p2'`);

  const gate = await cluster.gate();
  await gate.guard('ar_ticket', 'new.number = 2');
  const { schemaChanges } = await cluster.apply(withRule('batchSize: 4'));
  expect(schemaChanges).toContain('pass over ar_problem, which has not been created yet');
  await gate.reached();
  await cluster.query(`update ticket set state = 'closed', sys_class = 'problem' where number = 1`);
  await archive();
  expect((await migrationIn(cluster, 'migrating')).tables.map(({ table, state }) => `${table} ${state}`)).toEqual([
    'ar_comment completed',
    'ar_incident completed',
    'ar_problem completed',
    'ar_ticket migrating',
  ]);
  expect(await referenceTypes()).toEqual(['text']);
  expect(await cluster.metric('catena_migration_progress_ratio{migration="closed",table="ar_comment"}')).toBe(1);

  await gate.open();
  await migrationIn(cluster, 'completed');
  expect(await referenceTypes()).toEqual(['uuid']);
  expect(
    await cluster.rows(
      `select count(*)::int, bool_and(owner = md5('p' || number % 4)::uuid and sys_display_owner like 'Name _') from ar_ticket`,
    ),
  ).toEqual([[10, true]]);
  expect(await cluster.rows(`select owner = md5('p1')::uuid from ar_problem`)).toEqual([[true]]);
  expect((await cluster.apply(withRule('batchSize: 5'))).schemaChanges).toEqual([]);
  await expect(cluster.apply(withRule('references: display'))).rejects.toThrow('already retains references');
});

test('rules that share an archive table share a migration', async () => {
  const rules = (references: string) => `${withRule(`references: ${references}`)}
  replies: { table: comment, where: 'false', related: { comment.reply_to: archive }, references: ${references} }`;
  await cluster.apply(rules('display'));
  await fill(cluster, 4);
  await archive();
  await cluster.apply(rules('retain'));
  await migrationIn(cluster, 'completed');
  expect([(await cluster.api.migrations()).length, await referenceTypes()]).toEqual([1, ['uuid']]);
});

test('a kill at each fault point gives the same tables as an undisturbed run', { timeout: 180_000 }, async () => {
  const times = ['sys_seal', 'sys_created_at', 'sys_updated_at', 'sys_archived_at'];
  async function scenario(faults: Record<string, string[]>) {
    await cluster.reset(0);
    /** Each worker dies at its fault point, and the next takes over. */
    async function step<Result>(name: string, work: () => Promise<Result>) {
      const points = faults[name] ?? [];
      if (points.length > 0) for (const { pid } of cluster.workers) await cluster.kill(pid, 'SIGTERM');
      const result = work();
      for (const point of points) await (await cluster.addWorker({ CATENA_FAULT: point })).exited;
      if (cluster.workers.size === 0) await cluster.addWorker();
      return [await result, await snapshot(cluster, times)];
    }
    await cluster.apply(withRule('references: display; batchSize: 3'));
    await fill(cluster, 30);
    return [
      await step('archive', async () => (await archive()).did),
      await step('migrate', async () => {
        await cluster.apply(withRule('batchSize: 3'));
        return (await migrationIn(cluster, 'completed')).tables;
      }),
      await step('restore', async () => (await ended(cluster, cluster.api.restore('closed'))).did),
    ];
  }
  const around = (commit: string) => [`before-${commit}:2`, `after-${commit}:2`];
  expect(
    await scenario({
      archive: around('archive'),
      migrate: [
        ...around('migration-progress'),
        ...around('reference-copy'),
        'before-type-change',
        'after-type-change',
      ],
      restore: around('restore'),
    }),
  ).toEqual(await scenario({}));
});

const assets = (site: string) => `
tables:
  site: { key: [code], fields: { code: text, name: text } }
  asset: { key: [tag], fields: { tag: text, site: ${site} } }
chains: { nightly: { imports: { assets: { source: { file: assets.csv }, table: asset } } } }`;

test('a live text field becomes a reference once its values are settled, and imports go on meanwhile', async () => {
  await cluster.apply(assets('text'));
  await cluster.query(`insert into site (code, name) values ('N', 'North'), ('D1', 'Depot'), ('D2', 'Depot')`);
  await cluster.run('nightly', { 'assets.csv': 'tag,site\na,N\nb, North \nc,Depot\nd,West\ne,\n' });
  await cluster.apply(assets('{ references: site }'));
  expect((await migrationIn(cluster, 'unsettled')).unsettled).toEqual([
    { value: 'Depot', records: 1, matches: 2 },
    { value: 'West', records: 1, matches: 0 },
  ]);
  expect((await cluster.run('nightly', { 'assets.csv': 'tag,site\na,D1\nc,D2\n' })).state).toBe('succeeded');
  expect(await cluster.rows(`select site from asset where tag = 'a'`)).toEqual([['D1']]);

  await cluster.query(`insert into site (code) values ('West')`);
  await cluster.api.retryMigration();
  await migrationIn(cluster, 'completed');
  expect((await cluster.run('nightly', { 'assets.csv': 'tag,site\nf,N\n' })).state).toBe('succeeded');
  expect(
    (await cluster.rows('select s.code from asset a left join site s on s.sys_id = a.site order by tag')).flat(),
  ).toEqual(['D1', 'N', 'D2', 'West', null, 'N']);
});

test('a conversion can be called off', async () => {
  await cluster.apply(assets('text'));
  await cluster.query(`insert into asset (tag, site) values ('a', 'nowhere')`);
  const before = await snapshot(cluster);
  await cluster.apply(assets('{ references: site }'));
  await migrationIn(cluster, 'unsettled');
  await cluster.apply(assets('text'));
  await until(async () => (await cluster.api.migrations()).length === 0);
  expect(await snapshot(cluster)).toEqual(before);
});

test('a type change that would break a rule of the table waits for people, and says why', async () => {
  await cluster.apply(assets('text'));
  await cluster.query(`insert into asset (tag, site) values ('a', ' ')`);
  await cluster.apply(assets('{ type: text, required: true }'));
  await cluster.apply(assets('{ references: site, required: true }'));
  expect(await until(async () => (await migrationIn(cluster, 'unsettled')).message)).toContain(
    'make asset.site required',
  );
});
