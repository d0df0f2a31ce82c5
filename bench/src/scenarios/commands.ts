import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { EventView, RunView } from '#contracts';
import { duration, median } from '../report/figures.js';
import { markdownTable } from '../report/tables.js';
import { timeTarget } from '../report/time-target.js';
import { CATENA_BIN } from '../rig/catena.js';
import { runCommand } from '../rig/command.js';
import { poll } from '../rig/poll.js';
import { type Rig, withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { verify } from '../rig/verify.js';
import type { Scenario } from './scenario.js';

const EXAMPLE = fileURLToPath(new URL('../../../../examples/inventory', import.meta.url));

class Timings extends Map<string, number[]> {
  add(name: string, seconds: number): void {
    this.set(name, [...(this.get(name) ?? []), seconds]);
  }
}

/** Each command that ends by itself, on a running cluster with a small project; and the example with nothing running. */
export const commands: Scenario = async ({ rounds }) => {
  const timings = new Timings();
  await withRig(async (rig) => {
    await applyProject(rig);
    for (let round = 1; round <= rounds; round++) {
      say(`commands: round ${round} of ${rounds}.`);
      timings.add('Node.js alone', (await runCommand(process.execPath, ['-e', ''])).seconds);
      await timeCommands(rig, timings, round);
    }
  });
  for (let round = 1; round <= rounds; round++) await timeWithoutCluster(timings);
  const usual = (name: string) => median(timings.get(name)!);
  return {
    paragraphs: [
      markdownTable(
        ['Command', 'Median', 'Worst'],
        [...timings].map(([name, seconds]) => [name, duration(median(seconds)), duration(Math.max(...seconds))]),
      ),
    ],
    targets: [
      timeTarget('`catena status`', usual('status'), 0.2),
      timeTarget('The first `catena run` of the example, with nothing running', usual('run, first ever'), 5),
    ],
  };
};

async function applyProject({ dir, catena }: Rig): Promise<void> {
  await writeFile(join(dir, 'action.ts'), 'export default () => {};\n');
  const chain = (file: string) => ({ imports: { feed: { source: { file }, table: 'item', maxRejected: 1 } } });
  const nightly = { ...chain('items.csv'), schedule: { cron: '0 2 * * *' } };
  await catena.apply({
    tables: { item: { key: ['code'], fields: { code: 'text', size: 'integer' } } },
    chains: { items: nightly, late: chain('late.csv') },
    events: { ping: { queue: 'events', actions: [{ script: 'action.ts' }] } },
    archive: { small: { table: 'item', where: 'size = 0' } },
  });
}

async function timeCommands({ dir, catena }: Rig, timings: Timings, round: number): Promise<void> {
  async function time<Reply>(name: string, ...args: string[]): Promise<Reply> {
    const { seconds, stdout } = await catena.command(...name.split(' '), ...args);
    timings.add(name, seconds);
    return JSON.parse(stdout) as Reply;
  }
  async function failedRun(): Promise<string> {
    await rm(join(dir, 'late.csv'), { force: true });
    const id = await catena.start('late');
    verify((await catena.show(id, 30_000)).state === 'failed', 'a run with no file did not fail.');
    return id;
  }

  await writeFile(join(dir, 'items.csv'), `code,size\nkept,1\nold${round},0\nbad,x\n`);
  const { id } = await time<RunView>('run', 'items');
  const lists =
    'status,runs,nodes,audit,validate,apply,token list,events list,property list,archive list,migration status';
  for (const name of lists.split(',')) await time(name);
  for (const name of ['show', 'logs', 'rejects']) await time(name, id);
  for (const name of ['pause', 'unpause']) await time(name, 'items');
  for (const name of ['archive run', 'archive restore']) await time(name, 'small');
  await time('history', 'item', 'kept');
  await time('sql', 'select count(*) from item');
  await time('property set', 'import.debug', 'true');
  for (const name of ['property get', 'property unset']) await time(name, 'import.debug');
  await time('token create', `reader${round}`, '--role', 'viewer');
  await time('token revoke', `reader${round}`);

  const delayed = await time<EventView>('events queue', 'ping', '--delay', '1h');
  for (const name of ['events show', 'events cancel']) await time(name, delayed.id);
  const event = await time<EventView>('events queue', 'ping');
  await poll('the event', async () => (await catena.request<EventView>(`/events/${event.id}`)).state === 'processed');
  await time('events reprocess', event.id);

  await time('cancel', await failedRun());
  const failed = await failedRun();
  await writeFile(join(dir, 'late.csv'), `code,size\nlate${round},1\n`);
  await time('resume', failed);
  await time('undo', failed);
}

async function timeWithoutCluster(timings: Timings): Promise<void> {
  const dir = await mkdtemp(join(tmpdir(), 'catena-bench-'));
  const time = async (name: string, ...args: string[]): Promise<void> => {
    const options = { cwd: dir, env: { CATENA_URL: undefined }, successes: [0, 3] };
    timings.add(name, (await runCommand(process.execPath, [CATENA_BIN, ...args], options)).seconds);
  };
  try {
    await cp(EXAMPLE, dir, { recursive: true, filter: (path) => !path.endsWith('.catena') });
    await time('run, first ever', 'run', 'inventory');
    await time('run, with nothing running', 'run', 'inventory');
    await time('status, with nothing running', 'status');
    await time('--help', '--help');
    await time('init', 'init', '--project', join(dir, 'drafted'), join(dir, 'data', 'people.csv'));
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
