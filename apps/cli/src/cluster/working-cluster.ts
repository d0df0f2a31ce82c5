import { CatenaError } from '#contracts';
import { ApiClient } from '../api/client.js';
import { interruptibly } from '../interruption.js';
import type { Invocation } from '../invocation.js';
import type { Connection } from './connect.js';
import { dataFolder } from './data-folder.js';
import { findCluster, type FoundCluster } from './find-cluster.js';

const WORKERS = 2;

/** A connection over which a run is started and followed. */
export interface WorkConnection extends Connection {
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** Looks for the cluster anew: a restarted one may have another port or token. */
  reconnect(this: void): Promise<void>;
}

export interface WorkOptions {
  detach?: boolean;
  data?: string | undefined;
}

/** The lasting cluster that will do the work, if there is one. Refuses options that cannot be honoured. */
export async function findWorkingCluster(cli: Invocation, options: WorkOptions): Promise<FoundCluster | undefined> {
  const found = await findCluster(cli);
  if (found?.origin === 'project' && (await import('./local-cluster.js')).isCommandLong(cli, found.address.url)) {
    throw new CatenaError(
      'conflict',
      "Another command is running a chain on this project's local stack, which stops with that command. " +
        `Wait for it, or use \`${cli.command('dev')}\` to run several at once.`,
    );
  }
  if (!found && options.detach) {
    throw new CatenaError(
      'invalid_request',
      '--detach needs a cluster that outlives the command. ' +
        `Start \`${cli.command('dev')}\` in another terminal, set CATENA_URL, or leave --detach out.`,
    );
  }
  if (found && options.data !== undefined) {
    const advice =
      found.origin === 'remote'
        ? 'Its workers read their own CATENA_DATA_DIR: put the files there, or unset CATENA_URL to use a local stack.'
        : `Stop it, or start it again as \`${cli.command('dev', '--data', options.data)}\`.`;
    throw new CatenaError(
      'invalid_request',
      `--data cannot change the data folder of the cluster running at ${found.address.url}. ${advice}`,
    );
  }
  return found;
}

/** Works on the cluster found, or else on a local stack with workers that stops with this command. */
export async function withWorkingCluster<T>(
  cli: Invocation,
  found: FoundCluster | undefined,
  data: string | undefined,
  work: (connection: WorkConnection) => Promise<T>,
): Promise<T> {
  if (found) {
    return interruptibly(cli.host, (signal) => {
      const api = new ApiClient(found.address, signal);
      const reconnect = async () => {
        api.address = (await findCluster(cli))?.address ?? api.address;
      };
      return work({ api, lasting: true, signal, reconnect });
    });
  }
  const shape = { dataDir: dataFolder(cli, data), workers: WORKERS, schedules: false };
  const { whilePublished, withLocalCluster } = await import('./local-cluster.js');
  return withLocalCluster(cli, shape, (cluster, signal) =>
    whilePublished(cli, cluster, 'command-long', () =>
      work({ api: new ApiClient(cluster, signal), lasting: false, signal, reconnect: () => Promise.resolve() }),
    ),
  );
}
