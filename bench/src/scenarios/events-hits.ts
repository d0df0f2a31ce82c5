import { poll } from '../rig/poll.js';
import type { Server } from '../rig/server.js';
import { verify } from '../rig/verify.js';

// The rows carry the times, so there is no need to look often, and counting takes from the work being timed.
const LOOK_EVERY_MS = 500;

/** The table that Catena and its peers all insert into. It has no key, so that a doubled insert shows. */
export class Hits {
  private constructor(private readonly server: Server) {}

  static async create(server: Server): Promise<Hits> {
    // Named with its schema: this connection's default is Catena's own, where scripts do not look.
    await server.query(
      'create table public.hit (n integer not null, at timestamptz not null default clock_timestamp())',
    );
    return new Hits(server);
  }

  async clear(): Promise<void> {
    await this.server.query('truncate hit');
  }

  async waitFor(rows: number): Promise<void> {
    const arrived = async () => (await this.number('count(*)')) >= rows;
    await poll(`${rows} rows in hit`, arrived, LOOK_EVERY_MS);
  }

  async verifyEachOnce(who: string, rows: number): Promise<void> {
    const all = await this.number('count(*)');
    const distinct = await this.number(`count(distinct n) filter (where n between 1 and ${rows})`);
    verify(all === rows && distinct === rows, `${who} left ${all} rows for ${distinct} of ${rows} events.`);
  }

  /** From the first row to the last, which leaves out start-up and queuing. */
  seconds(): Promise<number> {
    return this.number('extract(epoch from max(at) - min(at))');
  }

  /** When each row was inserted, in milliseconds since 1970. */
  times(): Promise<{ n: number; ms: number }[]> {
    return this.server.query('select n, (extract(epoch from at) * 1000)::float8 as ms from hit');
  }

  private async number(aggregate: string): Promise<number> {
    const [row] = await this.server.query<{ value: number }>(`select (${aggregate})::float8 as value from hit`);
    return row!.value;
  }
}
