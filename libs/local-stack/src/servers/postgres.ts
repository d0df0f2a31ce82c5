import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent } from '../files.js';
import { LOOPBACK } from '../ports.js';
import type { Program } from '../programs/find-programs.js';
import type { Say } from '../say.js';
import { ensureData, ROLE } from './postgres-data.js';
import { POSTGRES_SIGNALS, preparePostgresHome, runInHome } from './postgres-home.js';
import { startServer, type RunningServer } from './server.js';

const SETTINGS = {
  listen_addresses: LOOPBACK,
  unix_socket_directories: '',
  // Enough for eight workers, as docs/compose.md works out.
  max_connections: 500,
  shared_buffers: '512MB',
  work_mem: '16MB',
  maintenance_work_mem: '128MB',
  max_wal_size: '4GB',
  checkpoint_timeout: '15min',
  // Compiling a batch's statement takes longer than running it.
  jit: 'off',
  // The role is called catena, so psql would otherwise take a table named run or task for Catena's own.
  search_path: 'public',
};

export async function startPostgres(stateDir: string, preferred: Program, say: Say): Promise<RunningServer> {
  const home = await preparePostgresHome(stateDir);
  const { program, password } = await ensureData(home, preferred, say);
  const statusFile = join(home.dir, 'data', 'postmaster.pid');

  return startServer({
    pidFile: join(stateDir, 'postgres.pid'),
    signals: POSTGRES_SIGNALS,
    async launch(port) {
      // Our last server is known to be gone, but PostgreSQL would take any process with its pid for it.
      await rm(statusFile, { force: true });
      const settings = Object.entries({ ...SETTINGS, port }).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
      const postgres = join(program.binDir, 'postgres');
      return runInHome(home, 'PostgreSQL', [postgres, '-D', `${home.dirForServer}/data`, ...settings]);
    },
    isReady: async () => /^ready\s*$/m.test((await readIfPresent(statusFile)) ?? ''),
    // The backends of a killed server take a moment to notice, and PostgreSQL will not start beside them.
    passingFault: /pre-existing shared memory block/,
    urlOf: (port) => `postgres://${ROLE}:${password}@${LOOPBACK}:${port}/postgres`,
  });
}
