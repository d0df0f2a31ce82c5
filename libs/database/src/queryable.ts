import type { QueryResultRow } from 'pg';

export abstract class Queryable {
  abstract query<Row extends QueryResultRow>(sql: string, params?: unknown[]): Promise<Row[]>;

  /** For a statement that always gives a row. */
  async one<Row extends QueryResultRow>(sql: string, params?: unknown[]): Promise<Row> {
    const [row] = await this.query<Row>(sql, params);
    if (!row) throw new Error(`Expected a row from: ${sql}`);
    return row;
  }
}
