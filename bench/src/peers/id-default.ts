import { say } from '../rig/say.js';
import type { Server } from '../rig/server.js';

export interface IdDefault {
  name: string;
  sql: string;
  seconds: number;
}

const RANDOM = { name: 'gen_random_uuid()', sql: 'gen_random_uuid()' };
const BUILT_IN_V7 = { name: 'uuidv7()', sql: 'uuidv7()' };
const SQL_V7 = {
  name: 'UUIDv7 in SQL',
  sql: `(lpad(to_hex((extract(epoch from clock_timestamp()) * 1000)::bigint), 12, '0') || '7'
         || substr(replace(gen_random_uuid()::text, '-', ''), 14))::uuid`,
};
// Like Catena's own ids within a batch: a fixed prefix and a counter.
const COUNTER = {
  name: 'a sequence as a UUID',
  sql: `encode('\\x00000000000080008000'::bytea || substr(int8send(nextval('peer.ids')), 3), 'hex')::uuid`,
};

let measured: IdDefault[] | undefined;

/**
 * The ways for a peer to fill a uuid primary key, fastest first. Random ids scatter the index and computed ones cost
 * time, and neither should count against a peer, so they are measured once and the peers get the first.
 */
export async function rankIdDefaults(server: Server, rows: number): Promise<[IdDefault, ...IdDefault[]]> {
  await server.query('create sequence if not exists peer.ids cache 10000');
  measured ??= await measure(server, rows);
  return [measured[0]!, ...measured.slice(1)];
}

async function measure(server: Server, rows: number): Promise<IdDefault[]> {
  say('Finding the fastest id default for the peers.');
  const builtIn = await server.query(`select from pg_proc where proname = 'uuidv7'`);
  const results: IdDefault[] = [];
  for (const option of [RANDOM, SQL_V7, COUNTER, ...(builtIn.length > 0 ? [BUILT_IN_V7] : [])]) {
    await server.query(`create table peer.trial (id uuid primary key default ${option.sql})`);
    await server.settle();
    const start = performance.now();
    await server.query(`insert into peer.trial select from generate_series(1, ${rows})`);
    results.push({ ...option, seconds: (performance.now() - start) / 1000 });
    await server.query('drop table peer.trial');
  }
  return results.sort((a, b) => a.seconds - b.seconds);
}
