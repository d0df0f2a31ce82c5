import { open } from 'node:fs/promises';
import { join } from 'node:path';

export type ValueType = 'text' | 'integer' | 'decimal' | 'boolean' | 'date' | 'timestamp';
export type Field = ValueType | { references: string };

/** A table as catena.yaml has it. The target of a reference has the key `code`. */
export interface Table {
  name: string;
  key: string[];
  fields: Record<string, Field>;
}

/** A generated CSV, whose columns are its table's fields in order. */
export interface Feed {
  table: Table;
  rows: number;
  row(index: number): string[];
  /** Semicolons and CRLF; its rows have decimal commas and dd.MM.yyyy dates. */
  continental?: boolean;
}

export const fileOf = (table: Table): string => `${table.name}.csv`;
export const columnsOf = (table: Table): string[] => Object.keys(table.fields);
export const delimiterOf = (feed: Feed): string => (feed.continental ? ';' : ',');

/** Replaces the table's file in the folder, and gives its size in bytes. */
export async function writeFeed(dir: string, feed: Feed): Promise<number> {
  const [delimiter, newline] = [delimiterOf(feed), feed.continental ? '\r\n' : '\n'];
  const special = new RegExp(`["${delimiter}]`);
  const cell = (value: string) => (special.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
  const file = await open(join(dir, fileOf(feed.table)), 'w');
  try {
    let text = columnsOf(feed.table).join(delimiter) + newline;
    for (let index = 0; index < feed.rows; index++) {
      text += feed.row(index).map(cell).join(delimiter) + newline;
      if (text.length < 1 << 18) continue;
      await file.appendFile(text);
      text = '';
    }
    await file.appendFile(text);
    // Or the kernel would write it out during a timing.
    await file.sync();
    return (await file.stat()).size;
  } finally {
    await file.close();
  }
}
