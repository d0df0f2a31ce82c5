import { quote, type Queryable } from '#database';
import type { ReferenceMapping } from '#definitions';
import { comparable, foldCase, sqlType, tableSql } from './columns.js';

/** One value for each part of a mapping's `by`. */
export type Lookup = string[];

export interface Match {
  /** The lookup's place in the list given. */
  index: number;
  matches: number;
  id: string;
  /** A hash of the values that the target was found by. While it holds, the reference would resolve as it did. */
  witness: string;
}

/** The witness of a reference that is empty. */
export const NO_TARGET = '0'.repeat(16);
/** The witness of a reference whose target is missing. It never holds, since the target may appear. */
export const MISSING_TARGET = 'f'.repeat(16);

/** The records that a reference may point to: `sys_id`, and `part_N` for each value they are found by. */
export function candidatesSql({ field, by }: ReferenceMapping, target = tableSql(field.references)): string {
  const aliases = new Map([['', 'target']]);
  const joins: string[] = [];
  const parts = by.map((part, index) => {
    let path = '';
    for (const hop of part.through) {
      const from = aliases.get(path);
      path += `.${hop.name}`;
      if (aliases.has(path)) continue;
      const alias = `hop_${aliases.size}`;
      aliases.set(path, alias);
      joins.push(`join ${tableSql(hop.references)} ${alias} on ${alias}.sys_id = ${from}.${quote(hop.name)}`);
    }
    return `${comparable(part.field, `${aliases.get(path)}.${quote(part.field.name)}`)} as part_${index}`;
  });
  return `(select target.sys_id, ${parts.join(', ')} from ${target} target ${joins.join(' ')})`;
}

export const partsSql = ({ by }: ReferenceMapping, alias: string): string =>
  by.map((_, index) => `${alias}.part_${index}`).join(', ');

export const witnessSql = (mapping: ReferenceMapping, alias: string): string =>
  `int8send(hash_record_extended(row(${partsSql(mapping, alias)}), 0))`;

function wantedSql({ by }: ReferenceMapping): string {
  const arrays = by.map((part, index) => `$${index + 1}::${sqlType(part.field)}[]`);
  return `unnest(${arrays.join(', ')}) with ordinality wanted (${by.map((_, index) => `part_${index}`).join(', ')}, place)`;
}

const byPart = ({ by }: ReferenceMapping, lookups: Lookup[]): string[][] =>
  by.map((_, index) => lookups.map((lookup) => lookup[index]!));

/** Lookups that match nothing are left out. */
export function findTargets(tx: Queryable, mapping: ReferenceMapping, lookups: Lookup[]): Promise<Match[]> {
  const same = mapping.by.map(
    (part, index) => `found.part_${index} = ${comparable(part.field, `wanted.part_${index}`)}`,
  );
  return tx.query<Match>(
    `select wanted.place::int - 1 as index, count(*)::int as matches, min(found.sys_id::text collate "C") as id,
       min(encode(${witnessSql(mapping, 'found')}, 'hex') collate "C") as witness
     from ${wantedSql(mapping)} join ${candidatesSql(mapping)} found on ${same.join(' and ')} group by 1`,
    byPart(mapping, lookups),
  );
}

/** For lookups that matched nothing: the values of a record that differs from them only in letter case. */
export function findCaseTwins(
  tx: Queryable,
  mapping: ReferenceMapping,
  lookups: Lookup[],
): Promise<{ index: number; twin: Lookup }[]> {
  const folded = (alias: string): string[] =>
    mapping.by.map(({ field }, index) => (field.type === 'text' ? foldCase : String)(`${alias}.part_${index}`));
  return tx.query(
    `select distinct on (1) wanted.place::int - 1 as index,
       array[${mapping.by.map((_, index) => `found.part_${index}::text collate "C"`).join(', ')}] as twin
     from ${wantedSql(mapping)} join ${candidatesSql(mapping)} found
       on (${folded('found').join(', ')}) = (${folded('wanted').join(', ')}) order by 1, 2`,
    byPart(mapping, lookups),
  );
}
