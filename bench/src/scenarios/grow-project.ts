import { assets } from '../feeds/assets.js';
import { writeFeed } from '../feeds/feed.js';
import { importInto, type Project, projectOf } from '../rig/project.js';
import type { Rig } from '../rig/rig.js';

export const SCHEDULED_CHAINS = 1_000;
export const LONG_CHAIN = 500;
export const SHORT_CHAIN = 25;
export const PAST_RUNS = 100_000;

/** Applies the chains `tiny`, `huge`, `short` and `long`, and many with a yearly schedule. All but `huge` import one row. */
export async function applyLargeProject({ dir, catena }: Rig, hugeRows: number): Promise<void> {
  const [tiny, huge] = [assets('tiny', 1), assets('huge', hugeRows)];
  await writeFeed(dir, tiny);
  await writeFeed(dir, huge);
  const inSeries = (length: number) => ({
    imports: Object.fromEntries(
      Array.from({ length }, (_, step) => [
        `step_${step}`,
        importInto(tiny.table, step > 0 ? { after: `step_${step - 1}` } : {}),
      ]),
    ),
  });
  const project: Project = projectOf([tiny.table, huge.table]);
  const scheduled = { ...inSeries(1), schedule: { cron: `0 0 1 ${((new Date().getMonth() + 6) % 12) + 1} *` } };
  for (let chain = 0; chain < SCHEDULED_CHAINS; chain++) project.chains[`scheduled_${chain}`] = scheduled;
  Object.assign(project.chains, { short: inSeries(SHORT_CHAIN), long: inSeries(LONG_CHAIN) });
  await catena.apply(project);
}

/** Written by SQL, spread over the scheduled chains, each with its import, task and attempt. */
export async function addPastRuns({ server }: Rig): Promise<void> {
  await server.query(
    `with runs as (
       insert into catena.run (chain, version, state, trigger, started_at, ended_at)
       select 'scheduled_' || n % ${SCHEDULED_CHAINS}, 1, case when n % 97 = 0 then 'failed' else 'succeeded' end, 'manual', now(), now()
       from generate_series(1, ${PAST_RUNS}) n returning id, state),
     imports as (
       insert into catena.run_import (run_id, name, state, step, stall_after_ms, started_at, ended_at)
       select id, 'step_0', state, 'import', 0, now(), now() from runs returning id),
     tasks as (
       insert into catena.task (kind, queue, thread, restart, run_import, labels, payload)
       select 'import', 'imports', 'scheduler', 'checkpoint', id, '{}', '{}' from imports returning id)
     insert into catena.attempt (task_id, ended_at, outcome) select id, now(), 'succeeded' from tasks`,
  );
}
