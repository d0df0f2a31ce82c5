import { literal, quote, type Transaction } from '#database';
import type { TableDefinition } from '#definitions';
import { sqlType, tableSql } from './columns.js';

export interface WrittenBatch {
  importSet: string;
  batch: number;
  /** The transaction that wrote it: a record whose `xmin` is still this has not been touched since. */
  writtenIn: string;
  firstId: string;
  lastId: string;
}

/** Reverts the records of a batch that nobody has changed or referred to since, and says how many those were. */
export async function takeBackBatch(tx: Transaction, table: TableDefinition, written: WrittenBatch): Promise<number> {
  // Updates first, since they may be all that refers to a record that the batch made.
  return (await revertUpdates(tx, table, written)) + (await deleteInserts(tx, table, written));
}

async function revertUpdates(tx: Transaction, table: TableDefinition, written: WrittenBatch): Promise<number> {
  const fields = [...table.fields.values()].map((field) => {
    const [column, name] = [quote(field.name), literal(field.name)];
    return { field, column, name, was: `(c.replaced ->> ${name})::${sqlType(field)}` };
  });
  const assignments = fields.map(
    ({ column, name, was }) => `${column} = case when c.replaced -> ${name} is null then t.${column} else ${was} end`,
  );
  const targetsRemain = fields.flatMap(({ field, was }) =>
    field.type === 'reference'
      ? `and (${was} is null or exists (select from ${tableSql(field.references)} r where r.sys_id = ${was}))`
      : [],
  );
  const { reverted } = await tx.one<{ reverted: number }>(
    `with reverted as (
       update ${tableSql(table.name)} t set ${assignments.join(', ')}, sys_updated_at = c.was_updated_at
       from catena.change c
       where c.import_set = $1 and c.batch = $2 and t.sys_id = c.record_id and t.xmin = $3::xid ${targetsRemain.join(' ')}
       returning 1)
     select count(*)::int as reverted from reverted`,
    [written.importSet, written.batch, written.writtenIn],
  );
  return reverted;
}

async function deleteInserts(tx: Transaction, table: TableDefinition, written: WrittenBatch): Promise<number> {
  const name = tableSql(table.name);
  // The lock keeps new references away until the records are gone.
  await tx.query(
    `create temp table pg_temp.sys_doomed on commit drop as
     select sys_id from ${name}
     where sys_id between ${literal(written.firstId)} and ${literal(written.lastId)}
       and sys_import_set = ${literal(written.importSet)} and xmin = ${literal(written.writtenIn)}::xid for update;
     alter table pg_temp.sys_doomed add primary key (sys_id); analyze pg_temp.sys_doomed`,
  );
  const inbound = await inboundReferences(tx, name);
  // Sparing a record spares those that it refers to in turn.
  for (let spared = true; spared;) {
    spared = false;
    for (const { from, condition, isSelf } of inbound) {
      const stays = isSelf ? 'and not exists (select from pg_temp.sys_doomed o where o.sys_id = r.sys_id)' : '';
      const rows = await tx.query(
        `delete from pg_temp.sys_doomed d using ${name} t
         where t.sys_id = d.sys_id and exists (select from ${from} r where ${condition} ${stays}) returning 1`,
      );
      spared ||= rows.length > 0;
    }
  }
  const { deleted } = await tx.one<{ deleted: number }>(
    `with deleted as (delete from ${name} t using pg_temp.sys_doomed d where t.sys_id = d.sys_id returning 1)
     select count(*)::int as deleted from deleted`,
  );
  return deleted;
}

/** From the catalogue, so that tables made by hand count too. Each condition joins a referrer `r` to its target `t`. */
function inboundReferences(
  tx: Transaction,
  table: string,
): Promise<{ from: string; condition: string; isSelf: boolean }[]> {
  return tx.query(
    `select conrelid::regclass::text as from, conrelid = confrelid as "isSelf",
       (select string_agg(format('r.%I = t.%I', referring.attname, target.attname), ' and ')
        from unnest(conkey, confkey) pair (referring, target)
        join pg_attribute referring on (referring.attrelid, referring.attnum) = (conrelid, pair.referring)
        join pg_attribute target on (target.attrelid, target.attnum) = (confrelid, pair.target)) as condition
     from pg_constraint where contype = 'f' and confrelid = $1::regclass`,
    [table],
  );
}
