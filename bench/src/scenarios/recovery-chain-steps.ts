import { assets } from '../feeds/assets.js';
import { writeFeed } from '../feeds/feed.js';
import { importInto, projectOf } from '../rig/project.js';
import type { Rig } from '../rig/rig.js';
import { say } from '../rig/say.js';

const CHAIN = 'steps';
const IMPORTS = 30;

/** The seconds between each import and the next in a chain of one-row files, by the cluster's own clock. */
export async function timeChainSteps({ catena, server, dir }: Rig, rounds: number): Promise<number[]> {
  const feeds = Array.from({ length: IMPORTS }, (_, step) => assets(`step_${step}`, 1));
  const tables = feeds.map(({ table }) => table);
  for (const feed of feeds) await writeFeed(dir, feed);
  const imports = Object.fromEntries(
    tables.map((table, step) => [table.name, importInto(table, step > 0 ? { after: tables[step - 1]!.name } : {})]),
  );
  await catena.apply({ ...projectOf(tables), chains: { [CHAIN]: { imports } } });

  const seconds: number[] = [];
  for (let round = 1; round <= rounds; round++) {
    say(`recovery: round ${round} of ${rounds} of a chain of ${IMPORTS} imports.`);
    await server.settle();
    const { run } = await catena.run(CHAIN, round === 1 ? { inserted: 1 } : { unchanged: 1 });
    // The API rounds to milliseconds, which is too coarse here.
    const gaps = await server.query<{ seconds: number }>(
      `select extract(epoch from a.started_at - lag(a.ended_at) over (order by a.id))::float8 as seconds
       from catena.run_import i join catena.task t on t.run_import = i.id join catena.attempt a on a.task_id = t.id
       where i.run_id = ${run.id} order by a.id offset 1`,
    );
    seconds.push(...gaps.map((gap) => gap.seconds));
  }
  return seconds;
}
