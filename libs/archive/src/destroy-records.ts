import type { ArchiveCount } from '#contracts';
import { literal, type Queryable } from '#database';
import type { ArchiveRule, Bundle } from '#definitions';
import { archiveSql, BY_IDS } from '#records';
import type { ArchiveJob } from './archive-job.js';
import { readDictionary } from './archive-tables.js';

/** Up to so many of the records that the rule archived longer ago than `destroyAfter`, the oldest of each table first. */
function expiredSql({ tables }: Bundle, { name, table, destroyAfterMs }: ArchiveRule, limit: number): string {
  return `select record_id from unnest(array[${tables.get(table)!.classes.map(literal).join(', ')}]) class, lateral (
      select record_id from catena.archive_log
      where table_name = class and rule = ${literal(name)} and root_id is null
        and archived_at < now() - ${destroyAfterMs ?? 'null'} * interval '1 ms' order by archived_at limit ${limit}) e
    limit ${limit}`;
}

export async function hasExpired(database: Queryable, bundle: Bundle, rule: ArchiveRule): Promise<boolean> {
  return rule.destroyAfterMs !== undefined && (await database.query(expiredSql(bundle, rule, 1))).length > 0;
}

/** Removes expired records, and those archived along with them, from the archive, the log and the history. */
export function destroyRecords(job: ArchiveJob): Promise<void> {
  return job.inRounds(async (bundle, rule, inOrder) => {
    if (!(await hasExpired(inOrder, bundle, rule))) return 'done';
    await job.attempt.retryingTransaction('destroy', 1, async (tx) => {
      const ids = 'any(array(select record_id from gone))';
      const steps = [
        ...[...(await readDictionary(tx)).keys()].map((table) => `${archiveSql(table)} where sys_id = ${ids}`),
        `catena.change where record_id = ${ids}`,
        `catena.restore_conflict where record_id in (select record_id from gone)`,
        `catena.cleared_link where record_id = ${ids} or target_id = ${ids}`,
      ];
      await tx.query(`set local enable_sort = off; ${BY_IDS}`);
      const counts = await tx.query<ArchiveCount>(
        `with expired as (${expiredSql(bundle, rule, rule.batchSize)}),
         gone as (
           delete from catena.archive_log where record_id = any(array(table expired)) or root_id = any(array(table expired))
           returning record_id, table_name, original is not null as was_kept),
         ${steps.map((step, index) => `step_${index} as (delete from ${step})`).join(', ')}
         select table_name as table, 'destroyed' as action, count(*)::int as records from gone where was_kept group by 1`,
      );
      await job.count(tx, counts);
    });
    return 'more';
  });
}
