import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import type { Format, Reading } from '#definitions';
import { findRowsPath } from './formats/find-rows-path.js';
import { unpack } from './formats/unpack.js';
import { parseExactly, readWholeRows } from './whole-rows.js';

export interface Sample {
  format: Format;
  /** What `rows` must be for a source to give these rows; undefined where it needs none. */
  rowsPath: string | undefined;
  /** In the order first met, with dots for nested ones. */
  columns: string[];
  /** One text for each column: blank where the row has none, and JSON for a list. Unreadable rows are left out. */
  rows: string[][];
  /** By column: whether all its values were numbers or lists in the file, as against text that looks like them. */
  typed: boolean[];
  /** Whether those are all the rows. */
  complete: boolean;
  notes: string[];
}

const MAX_COLUMNS = 2_000;

/** Reads the start of a local file of any format, with no map. A document's rows are its first list of objects. */
export async function sampleFile(path: string, reading: Reading = {}, maxRows = 100_000): Promise<Sample> {
  async function* parts() {
    const bytes = createReadStream(path);
    try {
      yield { name: basename(path), alone: true, bytes };
    } finally {
      bytes.destroy();
    }
  }
  let format: Format = 'csv';
  let rowsPath = reading.rows;
  for await (const part of unpack(parts(), reading)) {
    if (part.format !== 'table') format = part.format;
    if (part.format === 'json' || part.format === 'xml') rowsPath ??= await findRowsPath(part);
    break;
  }

  const columns = new Map<string, number>();
  const sample: Sample = { format, rowsPath, columns: [], rows: [], typed: [], complete: true, notes: [] };
  function flatten(object: object, exact: object, prefix: string, cells: string[]): void {
    for (const [name, value] of Object.entries(object) as [string, unknown][]) {
      const written = (exact as Record<string, unknown>)[name];
      if (value && typeof value === 'object' && !Array.isArray(value)) {
        flatten(value, written as object, `${prefix}${name}.`, cells);
        continue;
      }
      if (!columns.has(prefix + name) && columns.size < MAX_COLUMNS) columns.set(prefix + name, columns.size);
      const column = columns.get(prefix + name);
      if (column === undefined || value === null || value === '') continue;
      cells[column] = typeof written === 'string' ? written : JSON.stringify(value);
      sample.typed[column] = (sample.typed[column] ?? true) && typeof value !== 'string';
    }
  }
  const onHeader = (names: string[]): void =>
    names.forEach((name) => columns.has(name) || columns.set(name, columns.size));
  const onNote = (note: string): unknown => sample.notes.includes(note) || sample.notes.push(note);
  for await (const rows of readWholeRows(parts(), { ...reading, rows: rowsPath }, { onHeader, onNote })) {
    for (const { json, problem } of rows) {
      if (!(sample.complete &&= sample.rows.length < maxRows)) break;
      if (problem) continue;
      sample.rows.push([]);
      flatten(JSON.parse(json) as object, parseExactly(json, () => true) as object, '', sample.rows.at(-1)!);
    }
    if (!sample.complete) break;
  }

  // A null where other rows have an object is no column of its own.
  const names = [...columns.keys()];
  const kept = [...columns].filter(
    ([name, at]) => at in sample.typed || !names.some((other) => other.startsWith(`${name}.`)),
  );
  return {
    ...sample,
    columns: kept.map(([name]) => name),
    rows: sample.rows.map((cells) => kept.map(([, at]) => cells[at] ?? '')),
    typed: kept.map(([, at]) => sample.typed[at] ?? false),
  };
}
