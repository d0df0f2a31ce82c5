import { literal, quote, type Transaction } from '#database';
import { type Absent, type Bundle, inboundReferences, type TableDefinition } from '#definitions';
import { keptColumns, originalSql } from './archive-log.js';
import { type BatchPlace, differencesSql, type NewValue, versionSql } from './changes.js';
import { tableSql } from './columns.js';
import { isLastSupplierSql } from './identify.js';
import { offersSql } from './precedence.js';
import type { WriteTarget } from './write-target.js';

const DOOMED = 'pg_temp.sys_doomed';

export interface Removal {
  removed: number;
  /** Records that were to be deleted, but that others still refer to. */
  spared: number;
}

/** Notes that these records have left the import's feed, and retires or deletes those that no other import supplies. */
export async function removeAbsent(
  tx: Transaction,
  target: WriteTarget,
  action: Absent['action'] | undefined,
  ids: string[],
  place: BatchPlace,
): Promise<Removal> {
  const { bundle, table, supplier, ranking } = target;
  // Every table is reached by a list of ids, so no join needs to loop and none needs a scan.
  await tx.query('set local enable_nestloop = off');
  const isLast = isLastSupplierSql(target);
  const records = await tx.query<{ id: string; isLast: boolean }>(
    `select sys_id as id, ${isLast} as "isLast" from ${tableSql(table.root)} t where sys_id = any($1) order by sys_id for update`,
    [ids],
  );
  const last = action ? records.filter((record) => record.isLast).map(({ id }) => id) : [];
  const deleted = new Set(action === 'delete' ? await findDeletable(tx, bundle, table, last) : []);

  // The negative stays until the record is removed, which may be for a later run, once the others have let go of it.
  const without = `array_remove(array_remove(t.sys_suppliers, ${supplier}), -${supplier})`;
  const pending = action === 'retire' ? `not (${isLast})` : String(action === 'delete');
  const values: NewValue[] = [
    {
      column: 'sys_suppliers',
      value: `case when ${pending} then array_prepend(-${supplier}, ${without}) else ${without} end`,
    },
  ];
  if (action === 'retire')
    values.push({ column: 'sys_retired_at', value: `coalesce(t.sys_retired_at, case when ${isLast} then now() end)` });
  if (ranking) {
    const left = `'{${JSON.stringify(ranking.source)}, left}'`;
    values.push({
      column: 'sys_offers',
      value: `jsonb_set(${offersSql(bundle, table, ranking.suppliers)}, ${left}, coalesce(t.sys_offers #> ${left}, to_jsonb(now())))`,
    });
  }
  const staying = ids.filter((id) => !deleted.has(id));
  await updateWithHistory(tx, table.root, values, 't.sys_id = any($3)', [staying], place, 0);
  if (deleted.size > 0) await deleteDoomed(tx, bundle, place);
  return action === 'delete'
    ? { removed: deleted.size, spared: last.length - deleted.size }
    : { removed: last.length, spared: 0 };
}

/** `step` orders a batch's entries, for taking them back. */
async function updateWithHistory(
  tx: Transaction,
  root: string,
  values: NewValue[],
  where: string,
  params: unknown[],
  { importSet, batch }: BatchPlace,
  step: number,
): Promise<void> {
  await tx.query(
    `with changed as (
       select * from (select sys_id, sys_updated_at, ${versionSql('t')} as version, ${differencesSql(values)} as differences
                      from ${tableSql(root)} t where ${where} for no key update) t where differences <> ''),
     updated as (
       update ${tableSql(root)} t set ${values.map(({ column, value }) => `${quote(column)} = ${value}`).join(', ')}
       where t.sys_id = any(array(select sys_id from changed)))
     insert into catena.change (import_set, batch, line, record_id, was_updated_at, was_version, table_name, replaced)
     select $1, $2, ${step}, sys_id, sys_updated_at, version, ${literal(root)}, ('{' || differences || '}')::json from changed`,
    [importSet, batch, ...params],
  );
}

/** References that may point into these root tables, by what they do when their target goes. */
function edgesInto(
  { tables }: Bundle,
  roots: Iterable<string>,
  onDelete: string,
): { root: string; field: string; refers: string }[] {
  return inboundReferences(tables, new Set([...roots].flatMap((root) => tables.get(root)!.classes)))
    .filter(({ field }) => field.onDelete === onDelete)
    .map(({ table, field }) => ({
      root: table.root,
      field: field.name,
      refers: `t.${quote(field.name)} = any(array(select id from ${DOOMED})) and not exists (select from ${DOOMED} o where o.id = t.sys_id)`,
    }));
}

/** Fills the table of doomed records with those of `ids` that nothing restricts, and with all that they cascade to. */
async function findDeletable(
  tx: Transaction,
  bundle: Bundle,
  table: TableDefinition,
  ids: string[],
): Promise<string[]> {
  await tx.query(`create temp table ${DOOMED} (id uuid, root text, cause uuid, depth integer) on commit drop`);
  for (;;) {
    await tx.query(`truncate ${DOOMED}`);
    await tx.query(`insert into ${DOOMED} select id, $2, id, 0 from unnest($1::uuid[]) id`, [ids, table.root]);
    const roots = new Set([table.root]);
    for (let depth = 1, grew = true; grew; depth++) {
      grew = false;
      for (const { root, field, refers } of edgesInto(bundle, roots, 'cascade')) {
        const added = await tx.query(
          `with added as (
             insert into ${DOOMED} select t.sys_id, $1, d.cause, ${depth} from ${tableSql(root)} t join ${DOOMED} d on d.id = t.${quote(field)}
             where ${refers} for update of t returning 1) select from added limit 1`,
          [root],
        );
        if (added.length > 0) grew = Boolean(roots.add(root));
      }
    }
    const restricted = edgesInto(bundle, roots, 'restrict').map(
      ({ root, field, refers }) =>
        `select distinct d.cause from ${tableSql(root)} t join ${DOOMED} d on d.id = t.${quote(field)} where ${refers}`,
    );
    const spared = new Set(
      (await tx.query<{ cause: string }>(restricted.join(' union ') || 'select where false')).map(({ cause }) => cause),
    );
    if (spared.size === 0) return ids;
    // Sparing a record spares those that it refers to in turn.
    ids = ids.filter((id) => !spared.has(id));
  }
}

/** Does by hand what the foreign keys would, so that the history has all of it. */
async function deleteDoomed(tx: Transaction, bundle: Bundle, place: BatchPlace): Promise<void> {
  const roots = (await tx.query<{ root: string }>(`select distinct root from ${DOOMED}`)).map(({ root }) => root);
  for (const [step, { root, field, refers }] of edgesInto(bundle, roots, 'clear').entries()) {
    await updateWithHistory(tx, root, [{ column: field, value: 'null::uuid' }], refers, [], place, step + 1);
  }
  const steps: string[] = [];
  for (const [index, root] of roots.entries()) {
    const columns = [{ name: 'sys_class', type: 'text' }, ...(await keptColumns(tx, root))];
    steps.push(
      `gone_${index} as (
         delete from ${tableSql(root)} t using ${DOOMED} d
         where t.sys_id = any(array(select id from ${DOOMED} where root = ${literal(root)})) and d.id = t.sys_id
         returning t.*, ${versionSql('t')} as sys_was, d.depth as sys_depth),
       log_${index} as (
         insert into catena.change (import_set, batch, line, record_id, was_updated_at, was_version, table_name, deleted, replaced)
         select $1, $2, g.sys_depth, g.sys_id, g.sys_updated_at, g.sys_was, ${literal(root)}, true, to_json(sys_original)
         from gone_${index} g, ${originalSql(columns, 'g')} sys_original)`,
    );
  }
  await tx.query(`with ${steps.join(', ')} select`, [place.importSet, place.batch]);
}
