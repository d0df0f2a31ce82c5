import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { columnsOf, type Feed, fileOf } from '../feeds/feed.js';
import { runCommand } from '../rig/command.js';
import type { Rig } from '../rig/rig.js';

// Its CSV parser is the limit: batch sizes make little difference, and `drop indexes` is slower.
export const PGLOADER_TUNING = 'workers = 4, concurrency = 2, batch rows = 5000, prefetch rows = 10000';

/** Loads the feed into its peer table, and gives the seconds that pgloader took. */
export async function pgloader({ dir, server }: Pick<Rig, 'dir' | 'server'>, { table }: Feed): Promise<number> {
  const columns = columnsOf(table).join(', ');
  await writeFile(
    join(dir, 'peer.load'),
    `load csv from '${fileOf(table)}' with encoding utf-8 (${columns})
     into ${server.url} target table peer.${table.name} (${columns})
     with skip header = 1, fields optionally enclosed by '"', fields escaped by double-quote, fields terminated by ',',
          ${PGLOADER_TUNING}
     set work_mem to '256MB', maintenance_work_mem to '1GB';`,
  );
  const args = ['--quiet', '--on-error-stop', '--root-dir', join(dir, 'pgloader/'), join(dir, 'peer.load')];
  return (await runCommand('pgloader', args, { cwd: dir })).seconds;
}
