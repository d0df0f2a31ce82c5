import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Rig } from '../rig/rig.js';

export const SITES = 100;

function csv(header: string, rows: number, row: (n: number) => string): string {
  return `${header}\n${Array.from({ length: rows }, (_, n) => `${row(n)}\n`).join('')}`;
}

/** Imports `rows` records and as many rejects, and gives the rejects' run. The runs after them are written by SQL. */
export async function makeHistory({ dir, catena, server }: Rig, rows: number, runs: number): Promise<string> {
  const header = 'tag,name,site,price';
  await writeFile(
    join(dir, 'sites.csv'),
    csv('code', SITES, (n) => `S${n}`),
  );
  // Each site's records lie together, and the rare reason comes last: the worst case for a scan.
  await writeFile(
    join(dir, 'assets.csv'),
    csv(header, rows, (n) => `A${n},Asset number ${n},S${Math.floor((n * SITES) / rows)},${n}.50`),
  );
  await writeFile(
    join(dir, 'faulty.csv'),
    csv(header, rows, (n) => (n < rows - 10 ? `F${n},Faulty,S0,dear` : 'short,row')),
  );
  const chain = (file: string, table: string) => ({
    imports: { feed: { source: { file }, table, maxRejected: rows } },
  });
  await catena.apply({
    tables: {
      site: { key: ['code'], fields: { code: 'text' } },
      asset: { key: ['tag'], fields: { tag: 'text', name: 'text', site: { references: 'site' }, price: 'decimal' } },
    },
    chains: {
      sites: chain('sites.csv', 'site'),
      assets: chain('assets.csv', 'asset'),
      faulty: chain('faulty.csv', 'asset'),
    },
  });
  await catena.run('sites', { inserted: SITES });
  await catena.run('assets', { inserted: rows });
  const { run } = await catena.run('faulty', { rejected: rows });
  await server.query(
    `with runs as (
       insert into catena.run (chain, version, state, trigger, started_at, ended_at)
       select 'sites', 1, case when n = 1 then 'failed' else 'succeeded' end, 'schedule', now(), now()
       from generate_series(1, ${runs}) n returning id, state)
     insert into catena.run_import (run_id, name, state, step, stall_after_ms) select id, 'feed', state, 'import', 0 from runs`,
  );
  await server.settle();
  return run.id;
}
