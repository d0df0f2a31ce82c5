import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../files.js';
import { logFileOf } from '../logs.js';
import { LOOPBACK } from '../ports.js';
import { GuardedProcess } from '../processes/guarded-process.js';
import { serverEnv, type Program } from '../programs/find-programs.js';
import { newSecret } from '../secret.js';
import { startServer, type RunningServer } from './server.js';

const SETTINGS = [
  `bind ${LOOPBACK}`,
  // Redis only delivers; whatever it loses is sent again from PostgreSQL.
  'save ""',
  'appendonly no',
  'maxmemory-policy noeviction',
  // Blocked reads time out on this clock, and with them BullMQ's delayed jobs.
  'hz 100',
];

export function startRedis(stateDir: string, { binDir }: Program): Promise<RunningServer> {
  const password = newSecret();
  const configFile = join(stateDir, 'redis.conf');

  return startServer({
    pidFile: join(stateDir, 'redis.pid'),
    signals: ['SIGTERM', 'SIGKILL'],
    async launch(port) {
      await writePrivateFile(configFile, [...SETTINGS, `port ${port}`, `requirepass ${password}`, ''].join('\n'));
      // Redis reads its configuration's path as a glob, and runs on defaults, with no password, if nothing matches.
      // A project's path may hold any character, so the file is handed over already open.
      const config = openSync(configFile, 'r');
      try {
        return new GuardedProcess({
          name: 'Redis',
          command: [join(binDir, 'redis-server'), '/dev/fd/3'],
          fds: [config],
          cwd: stateDir,
          env: serverEnv(),
          logFile: logFileOf(stateDir, 'redis'),
          orphanSignals: ['SIGKILL'],
        });
      } finally {
        closeSync(config);
      }
    },
    isReady: (server) => server.logTail().includes('Ready to accept connections'),
    urlOf: (port) => `redis://:${password}@${LOOPBACK}:${port}`,
  });
}
