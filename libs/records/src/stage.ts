import { quote, type Transaction } from '#database';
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
}

export interface StagedRecord {
  line: number;
  /** Whether it has no value for a required field, so that it can change a record but not make one. */
  incomplete: boolean;
  /** In COPY's text format: a new id, the fingerprint, a value for each mapping, and each self reference's lookup. */
  text: string;
}

export const STAGE = 'pg_temp.sys_stage';

export const lookupColumn = (reference: number, part: number): string => `sys_lookup_${reference}_${part}`;

/** A temporary table of records on their way into the target. */
export class Stage {
  private anyIncomplete = false;

  private constructor(
    private readonly tx: Transaction,
    private readonly target: WriteTarget,
    private readonly copied: string,
  ) {}

  static async create(tx: Transaction, target: WriteTarget): Promise<Stage> {
    const copied = [
      ['sys_line', 'integer'],
      ['sys_incomplete', 'boolean'],
      ['sys_id', 'uuid'],
      ['sys_fingerprint', 'bytea'],
      ...target.mappings.map(({ field }) => [quote(field.name), sqlType(field)]),
      ...target.selfReferences.flatMap(({ by }, reference) =>
        by.map(({ field }, part) => [lookupColumn(reference, part), sqlType(field)]),
      ),
    ];
    const linked = target.selfReferences.map(({ field }) => [quote(field.name), 'uuid']);
    const columns = [...copied, ...linked].map((column) => column.join(' '));
    await tx.query(`create temp table ${STAGE} (${columns.join(', ')}) on commit drop`);
    return new Stage(tx, target, copied.map(([name]) => name).join(', '));
  }

  async add(records: StagedRecord[]): Promise<void> {
    let lines = '';
    for (const { line, incomplete, text } of records) lines += `${line}\t${incomplete ? 't' : 'f'}\t${text}\n`;
    this.anyIncomplete ||= records.some(({ incomplete }) => incomplete);
    await this.tx.copy(`${STAGE} (${this.copied})`, lines);
  }

  async clear(): Promise<void> {
    await this.tx.query(`truncate ${STAGE}`);
  }

  /** The lines of incomplete records that would be new. */
  async findIncomplete(): Promise<number[]> {
    if (!this.anyIncomplete) return [];
    const { table } = this.target;
    const rows = await this.tx.query<{ line: number }>(
      `select sys_line as line from ${STAGE} s
       where sys_incomplete and not exists (select from ${tableSql(table.name)} t where ${sameKey(table, 't', 's')})`,
    );
    return rows.map(({ line }) => line);
  }
}
