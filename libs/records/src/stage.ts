import { literal, quote, type Transaction } from '#database';
import type { Mapping, ReferenceMapping, TableDefinition } from '#definitions';
import { sameKey, sqlType, tableSql } from './columns.js';

/** A table, and the fields of it that an import fills. */
export interface WriteTarget {
  table: TableDefinition;
  /** All but the self references. */
  mappings: Mapping[];
  selfReferences: ReferenceMapping[];
  /** Whether other imports write to the table too. */
  shared: boolean;
  /** Whether a row may omit a field, which then keeps its stored value. */
  omissions: boolean;
}

/**
 * Records in COPY's text format, whole lines to a piece: a leading number, a new id, the fingerprint, a value for each
 * mapping, and each self reference's lookup. The number is the row's line for the stage, and its import set for the table.
 * With `omissions`, a line for the stage ends in a bit for each mapping and self reference, or NULL where it omits none.
 */
export type CopyLines = Buffer[];

export const STAGE = 'pg_temp.sys_stage';
const ASIDE = 'pg_temp.sys_aside';

export const lookupColumn = (reference: number, part: number): string => `sys_lookup_${reference}_${part}`;

/** The condition on which the staged row `s` leaves the mapping's field as it is. */
export function keepsSql({ mappings, selfReferences, omissions }: WriteTarget, mapping: Mapping): string {
  if (mapping.blank === 'keep') return `s.${quote(mapping.field.name)} is null`;
  return omissions ? `get_bit(s.sys_omitted, ${[...mappings, ...selfReferences].indexOf(mapping)}) = 1` : 'false';
}

/** A temporary table of records on their way into the target. */
export class Stage {
  private constructor(
    private readonly tx: Transaction,
    private readonly target: WriteTarget,
    private readonly copied: string,
  ) {}

  static async create(tx: Transaction, target: WriteTarget): Promise<Stage> {
    const copied = [
      ['sys_line', 'integer'],
      ['sys_id', 'uuid'],
      ['sys_fingerprint', 'bytea'],
      ...target.mappings.map(({ field }) => [quote(field.name), sqlType(field)]),
      ...target.selfReferences.flatMap(({ by }, reference) =>
        by.map(({ field }, part) => [lookupColumn(reference, part), sqlType(field)]),
      ),
      ...(target.omissions ? [['sys_omitted', 'varbit']] : []),
    ];
    const linked = target.selfReferences.map(({ field }) => [quote(field.name), 'uuid']);
    const columns = [...copied, ...linked].map((column) => column.join(' '));
    await tx.query(`create temp table ${STAGE} (${columns.join(', ')}) on commit drop`);
    return new Stage(tx, target, copied.map(([name]) => name).join(', '));
  }

  async add(records: CopyLines): Promise<void> {
    await this.tx.copy(`${STAGE} (${this.copied})`, records);
  }

  async clear(): Promise<void> {
    await this.tx.query(`truncate ${STAGE}`);
  }

  /**
   * Lets linked records be tried a few at a time, without those that they refer to, in a transaction that will be
   * rolled back. Gives their lines, for `restore`.
   */
  async setAside(): Promise<string[]> {
    const selfKeys = await this.tx.query<{ name: string }>(
      `select conname as name from pg_constraint where conrelid = $1::regclass and confrelid = conrelid and condeferrable`,
      [tableSql(this.target.table.name)],
    );
    for (const { name } of selfKeys) await this.tx.query(`set constraints public.${quote(name)} deferred`);
    await this.tx.query(
      `create temp table ${ASIDE} on commit drop as table ${STAGE}; create index on ${ASIDE} (sys_line)`,
    );
    const rows = await this.tx.query<{ line: string }>(`select sys_line::text as line from ${ASIDE} order by sys_line`);
    return rows.map(({ line }) => line);
  }

  /** Stages the records set aside from the first line to the last. */
  async restore(first: string, last: string): Promise<void> {
    await this.tx.query(`insert into ${STAGE} select * from ${ASIDE} where sys_line between $1 and $2`, [first, last]);
  }

  /** Rows with no value for a required field, which can change a record but not make one. */
  async findIncomplete(): Promise<{ line: number; field: string }[]> {
    const { table, mappings, selfReferences, omissions } = this.target;
    const lacks = [...table.fields.values()].flatMap(({ name, required }) => {
      const mapping = [...mappings, ...selfReferences].find(({ field }) => field.name === name);
      // An empty cell that would clear a required field never gets this far.
      if (!required || table.key.includes(name) || (mapping?.blank === 'clear' && !omissions)) return [];
      const reference = selfReferences.findIndex((each) => each === mapping);
      const column = reference === -1 ? quote(name) : lookupColumn(reference, 0);
      return `when ${mapping ? `s.${column} is null` : 'true'} then ${literal(name)}`;
    });
    if (lacks.length === 0) return [];
    return this.tx.query(
      `select sys_line as line, case ${lacks.join(' ')} end as field from ${STAGE} s
       where case ${lacks.join(' ')} end is not null
         and (select true from ${tableSql(table.name)} t where ${sameKey(table, 't', 's')}) is null`,
    );
  }
}
