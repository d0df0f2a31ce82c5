import { Socket } from 'node:net';
import pg, { type QueryResultRow } from 'pg';
import { connectionUrl } from './connection-url.js';
import { asDatabaseFault, ConnectionLost } from './faults.js';
import { Queryable } from './queryable.js';
import { Transaction } from './transaction.js';

/** What work needs of a database, or of a rehearsal. */
export type Connections = Queryable & Pick<Database, 'begin'>;

export class Database extends Queryable {
  private readonly sockets = new Set<Socket>();
  private pool: pg.Pool;

  constructor(readonly url: string) {
    super();
    this.pool = this.openPool('catena');
  }

  async query<Row extends QueryResultRow>(sql: string, params?: unknown[]): Promise<Row[]> {
    return (await this.pool.query<Row>(sql, params).catch(asDatabaseFault)).rows;
  }

  /** The signal breaks the connection, so a transaction stops even while it waits for a lock. */
  async begin(signal?: AbortSignal): Promise<Transaction> {
    const client = await this.pool.connect().catch((error: unknown) => {
      throw new ConnectionLost(error);
    });
    const tx = new Transaction(client, signal);
    await tx.rollBackOnError(() => tx.query('begin'));
    return tx;
  }

  /** `name` says which kind of commit this is, for fault points. */
  async transaction<Result>(name: string, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const tx = await this.begin();
    const result = await tx.rollBackOnError(() => work(tx));
    await tx.commit(name);
    return result;
  }

  /** Breaks every connection, since any may be half open, and makes later ones under a new name. */
  reconnectAs(applicationName: string): void {
    this.close();
    this.pool = this.openPool(applicationName);
  }

  close(): void {
    if (!this.pool.ending) void this.pool.end();
    for (const socket of this.sockets) socket.destroy();
  }

  private openPool(applicationName: string): pg.Pool {
    const pool = new pg.Pool({
      connectionString: connectionUrl(this.url, applicationName),
      // The queues' concurrency is what bounds the connections; a tight pool would let scripts starve the rest.
      max: 100,
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      stream: () => {
        const socket = new Socket().once('close', () => this.sockets.delete(socket));
        this.sockets.add(socket);
        return socket;
      },
    });
    // A broken connection fails its next query; unheard, its event would end the process.
    return pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }
}
