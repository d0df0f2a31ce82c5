// A record's sys_fingerprint is 16 bytes that stand for the row it came from (the row's hash, then its key's), followed
// by its context: a hash of the map, and a witness for each reference. sys_seal is the transaction that wrote it, so
// any later write, plain SQL included, breaks the seal with no trigger.
import { quote, type Queryable } from '#database';
import { isSealed } from './changes.js';
import { tableSql } from './columns.js';
import { candidatesSql, NO_TARGET, partsSql, witnessSql } from './lookups.js';
import type { WriteTarget } from './write-target.js';

export const rowPart = (alias: string): string => `substring(${alias}.sys_fingerprint for 16)`;
export const contextPart = (alias: string): string => `substring(${alias}.sys_fingerprint from 17)`;

/** The rows that would change nothing if they were imported now. */
export function readSoundFingerprints(database: Queryable, target: WriteTarget, mapHash: Buffer): Promise<Buffer> {
  const references = target.mappings.filter((mapping) => mapping.kind === 'reference');
  const joins = references.map((mapping, index) => {
    const matches = mapping.byKey ? '1' : `count(*) over (partition by ${partsSql(mapping, 'found')})`;
    return `left join (select sys_id, ${witnessSql(mapping, 'found')} as witness, ${matches} as matches
                       from ${candidatesSql(mapping)} found) ref_${index}
            on ref_${index}.sys_id = t.${quote(mapping.field.name)} and ref_${index}.matches = 1`;
  });
  const context = ['$1::bytea', ...references.map((_, index) => `coalesce(ref_${index}.witness, '\\x${NO_TARGET}')`)];
  // An offer that has left its feed goes stale with time alone.
  const ages = target.ranking?.precedence.staleAfterMs ? ` and (t.sys_offers @? '$.*.left') is not true` : '';
  const sound = `${isSealed('t')} and ${contextPart('t')} = ${context.join(' || ')}${ages}`;
  return readFingerprints(database, `${tableSql(target.table.root)} t ${joins.join(' ')} where ${sound}`, [mapHash]);
}

/** The rows whose records have been archived since, or have had a link cleared. They would bring nothing new. */
export function readArchivedFingerprints(
  database: Queryable,
  { bundle, table }: WriteTarget,
  mapHash: Buffer,
): Promise<Buffer> {
  const entries = `select fingerprint from catena.archive_log where table_name = any($1) union all
    select fingerprint from catena.cleared_link where table_name = any($1) and substring(fingerprint from 17 for 8) = $2`;
  return readFingerprints(database, `(${entries}) t (sys_fingerprint)`, [
    bundle.tables.get(table.root)!.classes,
    mapHash,
  ]);
}

/** In a table with no key: the rows of these import sets whose records could not be taken back. */
export function readLeftoverFingerprints(database: Queryable, table: string, importSets: string[]): Promise<Buffer> {
  return readFingerprints(database, `${tableSql(table)} t where sys_import_set = any($1)`, [importSets]);
}

async function readFingerprints(database: Queryable, from: string, params: unknown[]): Promise<Buffer> {
  // A few hundred long values cost far less to send than a million short ones.
  const groups = await database.query<{ joined: Buffer | null }>(
    `select string_agg(${rowPart('t')}, '') as joined from ${from} group by get_byte(t.sys_fingerprint, 0)`,
    params,
  );
  const pieces = groups.flatMap(({ joined }) => joined ?? []);
  // Not Buffer.concat, whose result may be unaligned within a pool.
  const all = Buffer.alloc(pieces.reduce((size, piece) => size + piece.length, 0));
  pieces.reduce((offset, piece) => offset + piece.copy(all, offset), 0);
  return all;
}
