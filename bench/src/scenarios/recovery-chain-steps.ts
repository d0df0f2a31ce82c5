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
    for (let step = 1; step < IMPORTS; step++) {
      const ended = run.imports[step - 1]!.attempts.at(-1)!.endedAt!;
      const started = run.imports[step]!.attempts[0]!.startedAt;
      seconds.push((Date.parse(started) - Date.parse(ended)) / 1000);
    }
  }
  return seconds;
}
