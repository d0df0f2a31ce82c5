import { literal, type Queryable, quote, type Transaction } from '#database';
import type { TableDefinition } from '#definitions';
import { sameKey, tableSql } from './columns.js';
import { contextPart, isSealed } from './fingerprints.js';
import { type CopyLines, keepsSql, STAGE, type WriteTarget } from './stage.js';

export interface WriteCounts {
  inserted: number;
  updated: number;
}

/** Someone changed a record between its comparison and its update. The transaction must be rolled back. */
export class ConcurrentWrite extends Error {
  constructor(table: string) {
    super(`Records of ${table} kept changing while they were being imported.`);
  }
}

export async function isEmpty(database: Queryable, table: TableDefinition): Promise<boolean> {
  return (await database.query(`select from ${tableSql(table.name)} limit 1`)).length === 0;
}

/** Until the transaction ends. Readers go on. */
export async function lockOutWriters(tx: Transaction, table: TableDefinition): Promise<void> {
  await tx.query(`lock table ${tableSql(table.name)} in share row exclusive mode`);
}

/** For records that are all expected to be new. Where one is not, the key's index refuses the lot. */
export async function copyRecords(
  tx: Transaction,
  { table, mappings }: WriteTarget,
  records: CopyLines,
): Promise<void> {
  const columns = ['sys_import_set', 'sys_id', 'sys_fingerprint', ...mappings.map(({ field }) => quote(field.name))];
  await tx.copy(`${tableSql(table.name)} (${columns.join(', ')})`, records);
}

/** Inserts the staged records that are new and updates those that differ, keeping the values replaced. */
export async function mergeStage(
  tx: Transaction,
  target: WriteTarget,
  importSet: string,
  batch: number,
): Promise<WriteCounts> {
  // The stage has no statistics, and a wrong guess would scan the whole table for each batch.
  await tx.query(`set local enable_hashjoin = off; set local enable_mergejoin = off; set local enable_seqscan = off;
                  set local work_mem = '64MB'`);
  const { due, written, ...counts } = await tx.one<WriteCounts & { due: number; written: number }>(mergeSql(target), [
    importSet,
    batch,
  ]);
  if (written !== due) throw new ConcurrentWrite(target.table.name);
  return counts;
}

function mergeSql(target: WriteTarget): string {
  const { table, mappings, selfReferences, shared } = target;
  const name = tableSql(table.name);
  const fields = [...mappings, ...selfReferences].map((mapping) => {
    const column = quote(mapping.field.name);
    const value = `case when ${keepsSql(target, mapping)} then t.${column} else s.${column} end`;
    const replaced = `${literal(`"${mapping.field.name}":`)} || coalesce(to_json(t.${column}::text)::text, 'null')`;
    return { column, value, replaced: `case when ${value} is distinct from t.${column} then ${replaced} end` };
  });
  const columns = fields.map(({ column }) => column).join(', ');
  // Imports that share a table would otherwise overwrite each other's fingerprints every night.
  const sameContext = shared ? 'true' : `${contextPart('t')} = ${contextPart('s')}`;

  return `
    with compared as materialized (
      select s.sys_line, s.sys_id, s.sys_fingerprint, t.sys_place, t.sys_version, t.sys_id as sys_record, t.sys_updated_at,
        ${fields.map(({ column, value }) => `${value} as ${column}`).join(', ')},
        case when t.sys_id is not null
          then array_to_string(array[${fields.map(({ replaced }) => replaced).join(', ')}], ',') end as sys_replaced,
        t.sys_id is not null and (t.sys_sealed and t.sys_fingerprint is not null and ${sameContext}) is not true as sys_stale
      from ${STAGE} s
      left join lateral (
        select t.*, t.ctid as sys_place, t.xmin as sys_version, ${isSealed('t')} as sys_sealed
        from ${name} t where ${sameKey(table, 't', 's')} limit 1) t on true),
    written as (
      update ${name} t
      set (${columns}) = row(${fields.map(({ column }) => `c.${column}`).join(', ')}),
        sys_fingerprint = c.sys_fingerprint, sys_seal = default,
        sys_updated_at = case when c.sys_replaced <> '' then now() else t.sys_updated_at end
      from compared c
      where (c.sys_replaced <> '' or c.sys_stale) and t.ctid = c.sys_place and t.xmin = c.sys_version
      returning 1),
    history as (
      insert into catena.change (import_set, batch, line, record_id, was_updated_at, replaced)
      select $1, $2, sys_line, sys_record, sys_updated_at, ('{' || sys_replaced || '}')::json
      from compared where sys_replaced <> ''),
    inserted as (
      insert into ${name} (sys_import_set, sys_id, sys_fingerprint, ${columns})
      select $1, sys_id, sys_fingerprint, ${columns} from compared where sys_record is null
      returning 1)
    select (select count(*)::int from inserted) as inserted, (select count(*)::int from written) as written,
      count(*) filter (where sys_replaced <> '')::int as updated,
      count(*) filter (where sys_replaced <> '' or sys_stale)::int as due
    from compared`;
}
