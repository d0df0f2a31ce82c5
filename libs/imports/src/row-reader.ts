import { createHash } from 'node:crypto';
import type { Mapping, TableDefinition } from '#definitions';
import { type Convention, Invalid, type ValueReader, valueReader } from '#records';
import { type Cell, type Layout, textOf } from '#sources';
import type { MatchedMapping } from './match-columns.js';
import { quoted, Rejection, shown } from './rejection.js';
import { orTyped, typedReader } from './typed-values.js';

/** Raise it when the same row and map come to give other values, so that stored fingerprints stop counting. */
const READING_RULES = 1;

/** One cell that a mapping takes. */
export interface Slot {
  column: number;
  reader: ValueReader;
  readTyped: ValueReader['read'];
  mapping: Mapping;
  isKey: boolean;
  trims: boolean;
}

/** By slot. Undefined where no value called for a survey of the columns. */
export type Conventions = (Convention | undefined)[] | undefined;

/** One for each slot; null where the cell is blank. */
export type Values = (string | null)[];

/** An import's map, compiled against a source's columns. */
export class RowReader {
  readonly slots: Slot[] = [];
  /** Where each mapping's slots start. */
  readonly firstSlot = new Map<Mapping, number>();
  /** Changes with anything that decides what a row's bytes mean. */
  readonly mapHash: Buffer;
  private readonly keySlots: Slot[];
  private readonly surveyedSlots: Slot[];

  constructor(
    table: TableDefinition,
    readonly layout: Layout,
    matched: MatchedMapping[],
    readonly conventions: Conventions,
  ) {
    for (const { mapping, columns } of matched) {
      this.firstSlot.set(mapping, this.slots.length);
      const isKey = table.key.includes(mapping.field.name);
      columns.forEach((column, part) => {
        const field = mapping.kind === 'value' ? mapping.field : mapping.by[part]!.field;
        const spelling = mapping.kind === 'value' ? mapping : field;
        const ofText = valueReader(field, spelling, conventions?.[this.slots.length]);
        const readTyped = typedReader(field, spelling, ofText);
        const reader = layout.typed && layout.guarded ? orTyped(ofText, readTyped) : ofText;
        const trims = isKey || mapping.field.type !== 'text' || field.choices !== undefined;
        this.slots.push({ column, reader, readTyped, mapping, isKey, trims });
      });
    }
    this.keySlots = this.slots.filter(({ isKey }) => isKey);
    this.surveyedSlots = conventions ? [] : this.slots.filter(({ reader }) => reader.survey);
    const { delimiter, columns, trailingDelimiter, guarded, asCells, typed } = layout;
    const meaning = [
      READING_RULES,
      delimiter,
      columns,
      trailingDelimiter,
      guarded,
      asCells,
      typed,
      table.key,
      matched,
      conventions,
    ];
    const text = JSON.stringify(meaning, (name, value: unknown) => (name === 'place' ? undefined : value));
    this.mapHash = createHash('sha256').update(text).digest().subarray(0, 8);
  }

  /** Whether the row has a value that cannot be read without a look at its whole column. */
  needsSurvey(cells: Cell[]): boolean {
    if (this.layout.settled && !this.conventions) return true;
    for (const { column, reader } of this.surveyedSlots) {
      const cell = cells[column];
      if (typeof cell === 'string' && !reader.survey!.isPlain(cell)) return true;
    }
    return false;
  }

  /** Equal for two rows that mean one record. Undefined where the row has no complete key. */
  keyOf(cells: Cell[]): string | undefined {
    let key: string | undefined;
    for (const slot of this.keySlots) {
      const value = readCell(slot, cells);
      if (typeof value !== 'string') return undefined;
      key = key === undefined ? slot.reader.identity(value) : `${key}\0${slot.reader.identity(value)}`;
    }
    return key;
  }

  /** Equal for two rows that would store the same values. */
  contentOf(cells: Cell[]): string {
    const values = this.slots.map((slot) => {
      if (cells[slot.column] === null) return 0;
      const value = readCell(slot, cells);
      return typeof value === 'string' ? slot.reader.identity(value) : value && [cells[slot.column]];
    });
    return JSON.stringify(values);
  }

  read(cells: Cell[]): Values | Rejection {
    const values: Values = [];
    for (const slot of this.slots) {
      const value = readCell(slot, cells);
      if (value instanceof Invalid) {
        const text = textOf(cells[slot.column]);
        const message = `${quoted(text)} ${value.why}`.replace(/(?<![?.])$/, '.');
        return new Rejection('invalid_value', message, this.columnName(slot), shown(text));
      }
      if (value === null) {
        const { field, blank } = slot.mapping;
        if (slot.isKey) return new Rejection('missing_key', 'the key is empty.', this.columnName(slot), '');
        if (field.required && blank === 'clear' && cells[slot.column] !== null) {
          return new Rejection(
            'missing_value',
            `it is empty, and ${field.name} is required.`,
            this.columnName(slot),
            '',
          );
        }
      }
      values.push(value);
    }
    return values;
  }

  /** Whether the row says nothing of the field. A lookup with a blank part says that there is no target. */
  omits(mapping: Mapping, cells: Cell[]): boolean {
    const first = this.firstSlot.get(mapping)!;
    if (mapping.kind === 'value') return cells[this.slots[first]!.column] === null;
    const parts = this.slots.slice(first, first + mapping.by.length).map(({ column }) => cells[column]);
    return parts.includes(null) && !parts.includes('');
  }

  columnNames(of: (slot: Slot) => boolean): string {
    return this.slots
      .filter(of)
      .map((slot) => this.columnName(slot))
      .join(', ');
  }

  keyText(cells: Cell[]): string {
    return shown(this.keySlots.map(({ column }) => textOf(cells[column]).trim()).join(', '));
  }

  private columnName({ column }: Slot): string {
    return this.layout.columns[column]!.trim();
  }
}

function readCell({ column, reader, readTyped, trims }: Slot, cells: Cell[]): string | null | Invalid {
  const cell = cells[column];
  if (typeof cell !== 'string') return cell ? readTyped(cell[0]) : null;
  const text = trims ? cell.trim() : cell;
  return text === '' ? null : reader.read(text);
}
