import { fileOf, type Table } from '../feeds/feed.js';

/** The content of a catena.yaml. */
export interface Project {
  tables: Record<string, Omit<Table, 'name'>>;
  chains: Record<string, { imports: Record<string, object> }>;
  queues?: Record<string, object>;
  archive?: Record<string, object>;
  events?: Record<string, { queue: string; actions: { script: string }[] }>;
}

export function importInto(table: Table, settings: object = {}): object {
  return { source: { file: fileOf(table) }, table: table.name, ...settings };
}

/** Each table has a chain of its own name, with one import. */
export function projectOf(tables: Table[], settings: object = {}): Project {
  return {
    tables: Object.fromEntries(tables.map(({ name, key, fields }) => [name, { key, fields }])),
    chains: Object.fromEntries(tables.map((table) => [table.name, { imports: { feed: importInto(table, settings) } }])),
  };
}
