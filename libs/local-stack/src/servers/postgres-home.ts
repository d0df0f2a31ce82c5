import { execFile } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { logFileOf } from '../logs.js';
import { GuardedProcess } from '../processes/guarded-process.js';
import { serverEnv } from '../programs/find-programs.js';
import { isRoot, serverUser, type User } from '../programs/server-user.js';

/** A fast shutdown, an immediate one, and the last resort. */
export const POSTGRES_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGKILL'];

/** The folder with PostgreSQL's data and password, which belongs to the account that runs the server. */
export interface PostgresHome {
  dir: string;
  /** The same folder, by the path that PostgreSQL's programs must use. */
  dirForServer: string;
  user: User | undefined;
  logFile: string;
}

export async function preparePostgresHome(stateDir: string): Promise<PostgresHome> {
  const dir = join(stateDir, 'postgres');
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const user = isRoot() ? await handOver(dir) : undefined;
  // The server's account may be unable to pass through the folders above, such as /root. It inherits this folder
  // already open instead, and Linux resolves a path through the descriptor without looking at those folders.
  const dirForServer = user && process.platform === 'linux' ? '/proc/self/fd/3' : dir;
  return { dir, dirForServer, user, logFile: logFileOf(stateDir, 'postgres') };
}

export function runInHome(home: PostgresHome, name: string, command: string[]): GuardedProcess {
  const { user, logFile } = home;
  const fd = openSync(home.dir, 'r');
  try {
    const env = serverEnv();
    return new GuardedProcess({
      name,
      command,
      env,
      logFile,
      user,
      cwd: '/',
      fds: [fd],
      orphanSignals: POSTGRES_SIGNALS,
    });
  } finally {
    closeSync(fd);
  }
}

/** Data keeps the owner that it has, so one use of sudo does not take a stack from its user. */
async function handOver(dir: string): Promise<User | undefined> {
  const { uid, gid } = await stat(dir);
  if (uid !== 0) return { uid, gid };
  const user = serverUser();
  // Recursive, because root's copy of a project is all root's.
  if (user) await promisify(execFile)('chown', ['-R', `${user.uid}:${user.gid}`, dir]);
  return user;
}
