import { finished } from 'node:stream/promises';
import type { PoolClient, QueryResultRow } from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { faultPoint } from './fault-point.js';
import { asDatabaseFault, ConnectionLost } from './faults.js';
import { Queryable } from './queryable.js';
import { streamUserQuery, type UserQuery } from './user-query.js';

export class Transaction extends Queryable {
  private readonly whenCommitted: (() => void)[] = [];
  private released = false;
  private reusable = true;
  private readonly onAbort = (): void => this.release(false);

  constructor(
    private readonly client: PoolClient,
    private readonly signal: AbortSignal | undefined,
  ) {
    super();
    if (signal?.aborted) this.onAbort();
    else signal?.addEventListener('abort', this.onAbort);
  }

  async query<Row extends QueryResultRow>(sql: string, params?: unknown[]): Promise<Row[]> {
    return (await this.connection().query<Row>(sql, params).catch(asDatabaseFault)).rows;
  }

  /** The pieces are in COPY's text format. */
  async copy(target: string, pieces: Buffer[]): Promise<void> {
    const stream = this.connection().query(copyFrom(`copy ${target} from stdin`));
    for (const piece of pieces) stream.write(piece);
    await finished(stream.end()).catch(asDatabaseFault);
  }

  async streamUserQuery(query: UserQuery, onRows: (rows: unknown[]) => Promise<void> | void): Promise<string[]> {
    // A user's statement may leave session state behind.
    this.reusable = false;
    return streamUserQuery(this.connection(), query, onRows);
  }

  afterCommit(effect: () => void): void {
    this.whenCommitted.push(effect);
  }

  /** `guard` is sent in one message with the commit, so no pause of this process can come between them. */
  async commit(name: string, guard = ''): Promise<void> {
    faultPoint(`before-${name}`);
    await this.rollBackOnError(() => this.query(`${guard}; commit`));
    this.release(this.reusable);
    faultPoint(`after-${name}`);
    for (const effect of this.whenCommitted) effect();
  }

  async rollBack(): Promise<void> {
    await this.query('rollback').then(
      () => this.release(this.reusable),
      () => this.release(false),
    );
  }

  async rollBackOnError<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      await this.rollBack();
      throw error;
    }
  }

  private connection(): PoolClient {
    if (this.released) throw new ConnectionLost('the transaction has ended');
    return this.client;
  }

  private release(reuse: boolean): void {
    if (this.released) return;
    this.released = true;
    this.signal?.removeEventListener('abort', this.onAbort);
    this.client.release(!reuse);
  }
}
