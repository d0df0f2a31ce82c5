import { assets } from '../feeds/assets.js';
import { writeFeed } from '../feeds/feed.js';
import { createBareTable } from '../peers/peer-table.js';
import { psql } from '../peers/psql.js';
import { copyScript } from '../peers/psql-scripts.js';
import { timeFromKill } from '../rig/kill.js';
import { poll } from '../rig/poll.js';
import { projectOf } from '../rig/project.js';
import type { Rig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { verify, verifyCounts, verifySameValues } from '../rig/verify.js';
import { readyWorkers } from '../rig/workers.js';

// Whatever --rows says: enough batches that the kill falls between the first and the last.
const ROWS = 300_000;

/** The seconds from each kill to the import's new attempt. */
export async function killInTransform(rig: Rig, kills: number): Promise<number[]> {
  const { catena, server } = rig;
  const feed = assets('asset', ROWS);
  const { table } = feed;
  await writeFeed(rig.dir, feed);
  await catena.apply(projectOf([table]));
  await createBareTable(server, table);
  await psql(rig, copyScript(feed));

  const seconds: number[] = [];
  for (let kill = 1; kill <= kills; kill++) {
    say(`recovery: kill ${kill} of ${kills} in a transform.`);
    const workers = await readyWorkers(catena);
    await server.settle();
    const id = await catena.start(table.name);
    const look = async () => (await catena.show(id)).imports[0]!;

    const earlier = await poll('a committed batch', async () => {
      const { state, message, rows, attempts } = await look();
      verify(state === 'pending' || state === 'running', `the import was ${state} before the kill. ${message ?? ''}`);
      return rows.inserted > 0 && attempts;
    });
    const { pid, phase } = earlier.at(-1)!;
    verify(phase === 'transform', `rows were written in the phase ${phase}.`);
    seconds.push(
      await timeFromKill(pid, workers, 'a new attempt', async () => (await look()).attempts.length > earlier.length),
    );

    const run = await poll('the end of the run', async () => {
      const seen = await catena.show(id, 10_000);
      return seen.state !== 'running' && seen;
    });
    verifyCounts(run, { inserted: ROWS });
    const { outcome } = run.imports[0]!.attempts[earlier.length - 1]!;
    verify(outcome === 'restarted', `the killed attempt is recorded as ${outcome}.`);
    await verifySameValues(server, table, ROWS);
    await server.query(`truncate public.${table.name}`);
  }
  return seconds;
}
