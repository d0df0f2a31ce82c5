import { quote, type Transaction } from '#database';
import type { TableDefinition } from '#definitions';
import { tableSql } from './columns.js';

/** A record as a script's own query would give it; null where it is gone. */
export async function readRecord(tx: Transaction, table: TableDefinition, id: string): Promise<unknown> {
  const columns = ['sys_id', ...table.fields.keys(), 'sys_created_at', 'sys_updated_at'].map(quote);
  let record: unknown = null;
  const text = `select ${columns.join(', ')} from ${tableSql(table.name)} where sys_id = $1`;
  await tx.streamUserQuery({ text, values: [id] }, ([row]) => void (record = row));
  return record;
}
