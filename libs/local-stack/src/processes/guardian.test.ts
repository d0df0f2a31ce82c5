import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import {
  descendantsOf,
  eventually,
  lastStart,
  OWNER,
  query,
  quiet,
  SLOW,
  stopAfterTest,
  tempDir,
} from '../../test/support.js';
import { readAddress } from '../address.js';
import { startServers } from '../servers/start-servers.js';
import { identityOf, isRunning } from './process-identity.js';

/** A process that owns a cluster and leads a process group, as a command in a terminal does. */
async function startOwner() {
  const project = tempDir();
  const stateDir = join(project, '.catena');
  const env = { ...process.env, STAND_IN_STOPS: join(project, 'stops') };
  const owner = spawn(process.execPath, [OWNER, project], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void owner.kill('SIGKILL'));
  const exited = once(owner, 'exit');
  const databaseUrl = String(await once(owner.stdout, 'data')).trim();
  const worker = await eventually(() => lastStart(join(stateDir, 'logs/worker-1.log')));
  const pid = Number(owner.pid);
  const processes = descendantsOf(pid);
  const identities = processes.map((found) => identityOf(found.pid) ?? '');
  const survivors = () => identities.filter(isRunning);
  return { pid, project, stateDir, databaseUrl, exited, worker, processes, survivors };
}

describe("when a stack's owner", SLOW, () => {
  it.each([
    ['alone', 1],
    ['with its process group', -1],
  ])('is killed %s, nothing survives, not even a frozen node', async (_, sign) => {
    const owner = await startOwner();
    expect(await readAddress(owner.stateDir)).toBeDefined();
    process.kill(owner.worker.pid, 'SIGSTOP');
    process.kill(sign * owner.pid, 'SIGKILL');
    await eventually(() => expect(owner.survivors()).toEqual([]));
    expect(await readAddress(owner.stateDir)).toBeUndefined();
  });

  it('gets Ctrl-C, the nodes stop before the servers', async () => {
    const owner = await startOwner();
    process.kill(-owner.pid, 'SIGINT');
    expect(await owner.exited).toEqual([0, null]);
    expect(readFileSync(join(owner.project, 'stops'), 'utf8').match(/while the database was up/g)).toHaveLength(2);
    expect(owner.survivors()).toEqual([]);
  });

  it.each([
    ['its guardians', /catena-guardian|stand-in/],
    ['everything, as in a power failure', /catena-guardian|stand-in|postgres -D|redis-server/],
  ])('is killed along with %s, the next start heals', async (_, victims) => {
    const owner = await startOwner();
    await query(owner.databaseUrl, 'create table kept as select 1 as n');
    process.kill(owner.pid, 'SIGSTOP');
    for (const { pid, command } of owner.processes) if (victims.test(command)) process.kill(pid, 'SIGKILL');
    process.kill(owner.pid, 'SIGKILL');
    await owner.exited;

    const servers = stopAfterTest(await startServers({ stateDir: owner.stateDir, say: quiet }));
    expect(await query(servers.databaseUrl, 'table kept')).toEqual([{ n: 1 }]);
    await eventually(() => expect(owner.survivors()).toEqual([]));
  });
});
