import type { DatabaseError } from 'pg';
import type { ArchiveCount, RestoreConflict } from '#contracts';
import { isRefusedData, literal, quote, storableText, type Transaction } from '#database';
import type { ArchiveRule, Bundle, TableDefinition } from '#definitions';
import { archiveSql, restoreRecords } from '#records';
import type { ArchiveJob, JobPayload } from './archive-job.js';
import { readDictionary } from './archive-tables.js';
import { commitBatch } from './in-rounds.js';
import { LOG_END, LOG_START, nextLogPage } from './log-pages.js';

/** Brings back the rule's records: all, those that `where` picks, or one. */
export async function restoreRule(job: ArchiveJob): Promise<void> {
  const { attempt, payload } = job;
  let tables: string[] | undefined;
  let after = LOG_START;
  await job.inRounds(async (bundle, rule) => {
    const dictionary = await readDictionary(attempt.database);
    tables ??= bundle.tables.get(rule.table)!.classes.filter((name) => dictionary.has(name));
    const table = bundle.tables.get(tables[0] ?? '');
    if (!table) return 'done';
    const page = await nextLogPage(attempt.database, table.name, after, rule.batchSize);
    const wanted = await attempt.database.query<{ id: string }>(
      `select record_id as id from catena.archive_log sys_entry where ${page.sql} and ${wantedSql(table, rule, payload)}
       order by archived_at, record_id`,
      page.params,
    );
    const ids = wanted.map(({ id }) => id);
    if (ids.length > 0) await commitBatch(attempt, 'restore', (tx) => restoreBatch(tx, job, bundle, table.name, ids));
    after = page.end === LOG_END ? LOG_START : page.end;
    if (page.end === LOG_END) tables.shift();
    return 'more';
  });
}

function wantedSql({ name, key }: TableDefinition, rule: ArchiveRule, { where, record }: JobPayload): string {
  const conditions = [`rule = ${literal(rule.name)}`, 'original is not null'];
  if (record !== undefined) {
    const keyText = `concat_ws(',', ${key.map((field) => `original ->> ${literal(field)}`).join(', ') || 'null'})`;
    conditions.push(`(record_id::text = lower(${literal(record)}) or ${keyText} = ${literal(record)})`);
  }
  if (where !== undefined) {
    conditions.push(
      `exists (select from ${archiveSql(name)} ${quote(rule.table)} where sys_id = sys_entry.record_id and (\n${where}\n) offset 0)`,
    );
  }
  return conditions.join(' and ');
}

/** Splits a batch that PostgreSQL refuses until the records in conflict stand alone. Those stay archived. */
async function restoreBatch(
  tx: Transaction,
  job: ArchiveJob,
  bundle: Bundle,
  table: string,
  ids: string[],
): Promise<void> {
  const counts: ArchiveCount[] = [];
  const conflicts: RestoreConflict[] = [];
  const parts = [ids];
  for (let part = parts.pop(); part; part = parts.pop()) {
    await tx.query('savepoint part');
    try {
      const { records, links, overtaken } = await restoreRecords(tx, bundle, part);
      await tx.query('release part');
      counts.push(...records.map((count) => ({ ...count, action: 'restored' as const })));
      counts.push(...links.map((count) => ({ ...count, action: 'relinked' as const })));
      for (const { field, ...link } of overtaken)
        conflicts.push({ ...link, message: `Its ${field} has been set to another record since, and keeps that.` });
    } catch (error) {
      if (!isRefusedData(error)) throw error;
      await tx.query('rollback to part; release part');
      if (part.length > 1) parts.push(part.slice(part.length >> 1), part.slice(0, part.length >> 1));
      else conflicts.push({ table, id: part[0]!, message: describeConflict(error) });
    }
  }
  await tx.query(
    `insert into catena.restore_conflict
     select $1, id, "table", message from json_to_recordset($2) each (id uuid, "table" text, message text) on conflict do nothing`,
    [job.attempt.claim.task, JSON.stringify(conflicts)],
  );
  await job.count(tx, counts);
}

function describeConflict({ code, table, column, detail, message }: DatabaseError): string {
  const cause = {
    23505: `A live ${table} has taken its key. ${detail}`,
    23503: `A record that it refers to is gone. ${detail}`,
    23502: `It has no value for ${table}.${column}, which has since become required.`,
  }[code ?? ''];
  return storableText(`${cause ?? `PostgreSQL refused it: ${message}.`} It stays archived.`);
}
