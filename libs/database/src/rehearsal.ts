import type { QueryResultRow } from 'pg';
import { Queryable } from './queryable.js';
import type { Transaction } from './transaction.js';

/** Stands in for the database within one transaction that will be rolled back. It takes one thing at a time. */
export class Rehearsal extends Queryable {
  constructor(private readonly tx: Transaction) {
    super();
  }

  query<Row extends QueryResultRow>(sql: string, params?: unknown[]): Promise<Row[]> {
    return this.tx.query(sql, params);
  }

  begin(): Promise<Transaction> {
    return this.tx.nested();
  }
}
