import { execFile } from 'node:child_process';
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { binDirs, isExecutable, type Server } from './locations.js';
import { serverUser, type User } from './server-user.js';

export interface Program {
  /** The folder of `postgres` and `initdb`, or of `redis-server`. */
  binDir: string;
  major: number;
}

export const SERVERS: Record<Server, { title: string; oldestMajor: number }> = {
  postgres: { title: 'PostgreSQL', oldestMajor: 15 },
  redis: { title: 'Redis', oldestMajor: 7 },
};

/** The first usable PostgreSQL, or the first of one major version. */
export async function findPostgres(wantedMajor?: number): Promise<Program | undefined> {
  for (const dir of binDirs('postgres')) {
    if (!isExecutable(join(dir, 'postgres'))) continue;
    // A link on PATH may lead to the folder with the rest.
    const binDir = dirname(await realpath(join(dir, 'postgres')));
    if (!isExecutable(join(binDir, 'initdb'))) continue;
    // Asking as the server's account passes over programs that only root can reach.
    const major = await majorOf(join(binDir, 'postgres'), /\(PostgreSQL\) (\d+)/, serverUser());
    if (major >= SERVERS.postgres.oldestMajor && major === (wantedMajor ?? major)) return { binDir, major };
  }
  return undefined;
}

export async function findRedis(): Promise<Program | undefined> {
  for (const binDir of binDirs('redis')) {
    if (!isExecutable(join(binDir, 'redis-server'))) continue;
    const major = await majorOf(join(binDir, 'redis-server'), /v=(\d+)/);
    if (major >= SERVERS.redis.oldestMajor) return { binDir, major };
  }
  return undefined;
}

/** 0 for a program that does not run. */
async function majorOf(program: string, pattern: RegExp, user?: User): Promise<number> {
  try {
    const { stdout } = await promisify(execFile)(program, ['--version'], { ...user, cwd: '/', env: serverEnv() });
    return Number(pattern.exec(stdout)?.[1] ?? 0);
  } catch {
    return 0;
  }
}

/** The servers get none of the user's secrets or PG* settings, and write their messages in English. */
export function serverEnv(): NodeJS.ProcessEnv {
  const { PATH, LD_LIBRARY_PATH } = process.env;
  return { PATH, LD_LIBRARY_PATH, LC_ALL: 'C', TZ: 'UTC' };
}
