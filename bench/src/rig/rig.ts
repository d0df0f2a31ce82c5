import { mkdtemp, rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { startLocalCluster } from '#local-stack';
import { Catena, CATENA_BIN } from './catena.js';
import { say } from './say.js';
import { Server } from './server.js';
import { readyWorkers, WORKERS } from './workers.js';

export interface Rig {
  /** The project's folder, which also holds the feeds. */
  dir: string;
  server: Server;
  redisUrl: string;
  catena: Catena;
  /** The pids of the workers that the cluster started with. */
  workers: number[];
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Gives the work a new cluster in a temporary folder, so that no scenario inherits another's caches or memory. */
export async function withRig<Result>(work: (rig: Rig) => Promise<Result>, workers = WORKERS): Promise<Result> {
  // These would lead it to a user's own state and port.
  delete process.env.CATENA_STATE_DIR;
  delete process.env.CATENA_METRICS_PORT;
  const dir = await mkdtemp(join(tmpdir(), 'catena-bench-'));
  const starting = startLocalCluster({
    projectDir: dir,
    dataDir: dir,
    bin: CATENA_BIN,
    workers,
    schedules: false,
    say,
  });
  const stop = () =>
    starting.then(
      (cluster) => cluster.stop(),
      () => {},
    );
  const remove = () => rm(dir, { recursive: true, force: true, maxRetries: 5 });

  let interrupted: Promise<never> | undefined;
  const interrupt = (signal: (typeof SIGNALS)[number]): void => {
    interrupted ??= stop()
      .then(remove)
      .then(() => process.exit(128 + constants.signals[signal]));
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);

  let result: Result;
  try {
    const cluster = await starting;
    const catena = new Catena(cluster, dir);
    const server = await Server.connect(cluster.databaseUrl);
    result = await work({
      dir,
      server,
      redisUrl: cluster.redisUrl,
      catena,
      workers: await readyWorkers(catena, workers),
    });
    await server.close();
  } catch (error) {
    await interrupted;
    say(`The feeds, the database and the nodes' logs are left in ${dir}.`);
    throw error;
  } finally {
    await stop();
    await interrupted;
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
  await remove();
  return result;
}
