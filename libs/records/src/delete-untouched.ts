import type { Transaction } from '#database';
import { tableSql } from './columns.js';

/** Deletes the records `t` that `untouched` picks, but for those that anything else refers to. */
export async function deleteUntouched(tx: Transaction, root: string, untouched: string): Promise<void> {
  const name = tableSql(root);
  // The lock keeps new references away until the records are gone.
  await tx.query(
    `create temp table pg_temp.sys_doomed on commit drop as
     select sys_id from ${name} t where ${untouched} for update;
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
  await tx.query(
    `delete from ${name} t using pg_temp.sys_doomed d where t.sys_id = d.sys_id; drop table pg_temp.sys_doomed`,
  );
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
