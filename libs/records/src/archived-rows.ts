// An archived record keeps its identity: a row that says nothing new of it is skipped, and any other restores it.
import { literal, type Queryable, quote, type Transaction } from '#database';
import { type Bundle, CLASS, isNativeKey, keysOf, type ReferenceMapping, type TableDefinition } from '#definitions';
import { keptColumns, keyHashSql, readOriginalSql } from './archive-log.js';
import { sameKey, tableSql } from './columns.js';
import { type Lookup, type Match, MISSING_TARGET, wantedSql } from './lookups.js';
import { restoreRecords } from './restore-records.js';
import { STAGE } from './stage.js';
import { isNewSql, keepsSql, recordSql, type WriteTarget } from './write-target.js';

/** Whether a rule may archive or delete its records. */
export function isArchivable({ archive, tables }: Bundle, { root }: TableDefinition): boolean {
  return [...archive.values()].some((rule) =>
    [rule, ...rule.related.filter(({ action }) => action !== 'clear')].some(
      ({ table }) => tables.get(table)!.root === root,
    ),
  );
}

/** The import's references that may point to archived records. */
function archivableReferences({ bundle, mappings }: WriteTarget): ReferenceMapping[] {
  return mappings
    .filter((mapping) => mapping.kind === 'reference')
    .filter(({ field }) => isArchivable(bundle, bundle.tables.get(field.references)!));
}

const inFamily = ({ tables }: Bundle, { root }: TableDefinition): string =>
  `e.table_name in (${tables.get(root)!.classes.map(literal).join(', ')})`;

/** For lookups by a plain key that found no live record: those that find an archived one. */
export async function findArchivedTargets(
  tx: Queryable,
  bundle: Bundle,
  mapping: ReferenceMapping,
  lookups: Lookup[],
): Promise<Match[]> {
  const target = bundle.tables.get(mapping.field.references)!;
  if (!mapping.byKey || mapping.by.some(({ through }) => through.length > 0) || !isArchivable(bundle, target))
    return [];
  const wanted = wantedSql(mapping, lookups);
  const parts = mapping.by.map(({ field }, part) => `wanted.part_${part} as ${quote(field.name)}`);
  return tx.query(
    `select wanted.place::int - 1 as index, 1 as matches, e.record_id as id, '${MISSING_TARGET}' as witness
     from ${wanted.sql}, lateral (select ${parts.join(', ')}) s, lateral (
       select record_id from catena.archive_log e, ${readOriginalSql(await keptColumns(tx, target.root), 'e')} t
       where key_hash = ${keyHashSql(target, 's')} and table_name in (${target.classes.map(literal).join(', ')})
         and ${sameKey(target, 't', 's')} order by archived_at desc limit 1) e`,
    wanted.params,
  );
}

/** Gives the lines that it took out of the stage. */
export async function skipOrRestoreArchived(tx: Transaction, target: WriteTarget): Promise<number[]> {
  const { bundle, table } = target;
  const references = archivableReferences(target);
  for (const { field } of references) {
    // A link that archiving cleared stays so, for as long as the feed names the same target.
    await tx.query(
      `update ${STAGE} s set ${quote(field.name)} = null where exists (
         select from ${recordSql(target, 't.sys_id')} t, catena.cleared_link c
         where c.record_id = t.sys_id and c.field = $1 and c.target_id = s.${quote(field.name)} offset 0)`,
      [field.name],
    );
  }
  const twins = isArchivable(bundle, table) && hasKey(target) ? await findTwins(tx, target) : [];
  const skipped = twins.filter(({ same }) => same).map(({ line }) => line);
  if (skipped.length > 0) await tx.query(`delete from ${STAGE} where sys_line = any($1)`, [skipped]);

  const referred = references.map(({ field }) => `select ${quote(field.name)} from ${STAGE}`).join(' union ');
  const targets = referred
    ? await tx.query<{ id: string }>(
        `select record_id as id from catena.archive_log where record_id = any(array(${referred}))`,
      )
    : [];
  const wanted = [...twins.filter(({ same }) => !same), ...targets].map(({ id }) => id);
  if (wanted.length > 0) await restoreRecords(tx, bundle, wanted);
  return skipped;
}

const hasKey = ({ table, identifiers }: WriteTarget): boolean =>
  identifiers.some((fields) => fields.every((field, at) => field === keysOf(table)[0]?.[at]));

/** The staged rows whose record is in the log. One that was deleted along with an archived record has only its key there. */
async function findTwins(tx: Transaction, target: WriteTarget): Promise<{ line: number; id: string; same: boolean }[]> {
  const { bundle, table, mappings, selfReferences } = target;
  const equal = [...mappings, ...selfReferences]
    .filter(({ field }) => field.name !== CLASS && !isNativeKey(field))
    .map(
      (mapping) =>
        `(${keepsSql(target, mapping)} or s.${quote(mapping.field.name)} is not distinct from t.${quote(mapping.field.name)})`,
    );
  return tx.query(
    `select s.sys_line as line, e.id, e.same from ${STAGE} s, lateral (
       select record_id as id, original is null or substring(fingerprint for 8) is not distinct from substring(s.sys_fingerprint for 8)
         or (${equal.join(' and ')}) is true as same
       from catena.archive_log e left join ${readOriginalSql(await keptColumns(tx, table.root), 'e')} t on true
       where key_hash = ${keyHashSql(table, 's')} and ${inFamily(bundle, table)} and (original is null or ${sameKey(table, 't', 's')})
       order by archived_at desc limit 1) e
     where ${isNewSql(target)}`,
  );
}

/** Whether a record that has just been inserted is the double of one that was archived while its batch was under way. */
export async function wasArchivedMeanwhile(tx: Transaction, target: WriteTarget): Promise<boolean> {
  const { bundle, table } = target;
  if (!hasKey(target)) return false;
  const doubles = await tx.query(
    `select from ${STAGE} s, lateral (select from catena.archive_log e where key_hash = ${keyHashSql(table, 's')} and ${inFamily(bundle, table)} limit 1) e
     where (select true from ${tableSql(table.root)} t where t.sys_id = s.sys_id and t.sys_created_at = now()) limit 1`,
  );
  return doubles.length > 0;
}
