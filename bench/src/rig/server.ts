import pg from 'pg';

/** The benchmark's own connection to the PostgreSQL that Catena and its peers share. */
export class Server {
  private constructor(
    readonly url: string,
    private readonly client: pg.Client,
  ) {}

  static async connect(url: string): Promise<Server> {
    const client = new pg.Client(url);
    // A lost connection fails the next query.
    client.on('error', () => {});
    await client.connect();
    const server = new Server(url, client);
    // It would start in the middle of someone's timing. `settle` does its work between timings.
    await server.query('alter system set autovacuum = off');
    await server.query('select pg_reload_conf()');
    await server.query('create schema peer');
    return server;
  }

  async query<Row extends object>(sql: string): Promise<Row[]> {
    return (await this.client.query<Row>(sql)).rows;
  }

  /** Leaves the server with nothing owed from earlier work. Comes before each timing. */
  async settle(): Promise<void> {
    // Empty tables are passed over as autovacuum would: one known to be empty gets plans that a new one does not.
    const tables = await this.query<{ name: string }>(
      'select relid::regclass::text as name from pg_stat_user_tables where pg_relation_size(relid) > 0',
    );
    if (tables.length > 0) await this.query(`vacuum (analyze) ${tables.map(({ name }) => name).join(', ')}`);
    await this.query('checkpoint');
  }

  close(): Promise<void> {
    return this.client.end();
  }
}
