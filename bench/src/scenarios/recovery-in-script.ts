import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { assets } from '../feeds/assets.js';
import { writeFeed } from '../feeds/feed.js';
import { timeFromKill } from '../rig/kill.js';
import { poll } from '../rig/poll.js';
import { importInto, projectOf } from '../rig/project.js';
import type { Rig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { verify } from '../rig/verify.js';
import { readyWorkers } from '../rig/workers.js';

const CHAIN = 'scripted';
// The checkpoint shows from outside that the script is under way.
const SCRIPT = `export default async function (ctx) {
  await ctx.checkpoint({ started: true });
  await new Promise((resolve) => setTimeout(resolve, 300_000));
}
`;

/** The seconds from each kill to the stall on /metrics. */
export async function killInScript({ catena, dir }: Rig, kills: number): Promise<number[]> {
  const feed = assets('asset', 1);
  const { table } = feed;
  await writeFeed(dir, feed);
  await writeFile(join(dir, 'wait.js'), SCRIPT);
  const imports = {
    parent: importInto(table, { postImport: 'wait.js' }),
    child: importInto(table, { after: 'parent' }),
  };
  await catena.apply({ ...projectOf([table]), chains: { [CHAIN]: { imports } } });

  const seconds: number[] = [];
  for (let kill = 1; kill <= kills; kill++) {
    say(`recovery: kill ${kill} of ${kills} in a post-import script.`);
    const workers = await readyWorkers(catena);
    const id = await catena.start(CHAIN);
    const { pid } = await poll('the script to start', async () => {
      const run = await catena.show(id);
      verify(['queued', 'running'].includes(run.state), `the run ended before the kill: ${JSON.stringify(run)}`);
      const { checkpoint, attempts } = run.imports[0]!;
      return Boolean(checkpoint) && attempts.find(({ phase, outcome }) => phase === 'post-import' && outcome === null);
    });
    verify((await catena.stalledGauge(CHAIN)) === 0, 'catena_chain_stalled was not 0 before the kill.');
    seconds.push(
      await timeFromKill(pid, workers, 'the stall metric', async () => (await catena.stalledGauge(CHAIN)) === 1),
    );

    const [parent, child] = (await catena.show(id)).imports;
    verify(parent!.reason === 'abandoned', `the import is ${parent!.state}, with the reason ${parent!.reason}.`);
    verify(child!.attempts.length === 0, 'the child of an abandoned import started.');
    await catena.cancel(id);
  }
  return seconds;
}
