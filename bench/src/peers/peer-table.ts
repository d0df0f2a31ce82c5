import type { Field, Table } from '../feeds/feed.js';
import type { Server } from '../rig/server.js';

const SQL_TYPES = {
  text: 'text',
  integer: 'bigint',
  decimal: 'numeric',
  boolean: 'boolean',
  date: 'date',
  timestamp: 'timestamptz',
};

export const sqlTypeOf = (field: Field): string => (typeof field === 'string' ? SQL_TYPES[field] : 'uuid');

export const referencesOf = (table: Table): { name: string; target: string }[] =>
  Object.entries(table.fields).flatMap(([name, field]) =>
    typeof field === 'string' ? [] : { name, target: field.references },
  );

const columnsSql = ({ fields, key }: Table): string[] =>
  Object.entries(fields).map(([name, field]) => `${name} ${sqlTypeOf(field)}${key.includes(name) ? ' not null' : ''}`);

/** A new table in the schema `peer`, with the constraints and indexes that Catena gives its own. */
export async function createPeerTable(server: Server, table: Table, idDefault: string): Promise<void> {
  await createTable(server, table, [
    `sys_id uuid primary key default ${idDefault}`,
    ...columnsSql(table),
    'sys_created_at timestamptz not null default now()',
    'sys_updated_at timestamptz not null default now()',
  ]);
  for (const { name, target } of referencesOf(table)) {
    await server.query(`alter table peer.${table.name} add foreign key (${name}) references peer.${target}`);
    if (table.key[0] !== name) await server.query(`create index on peer.${table.name} (${name})`);
  }
}

/** Only the feed's columns and the unique key. */
export function createBareTable(server: Server, table: Table): Promise<void> {
  return createTable(server, table, columnsSql(table));
}

async function createTable(server: Server, { name, key }: Table, columns: string[]): Promise<void> {
  await server.query(`drop table if exists peer.${name}`);
  await server.query(`create table peer.${name} (${columns.join(', ')}, unique (${key.join(', ')}))`);
}
