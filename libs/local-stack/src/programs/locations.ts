import { accessSync, constants, existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { isRoot } from './server-user.js';

export type Server = 'postgres' | 'redis';

/** Where programs are installed. Root's home is closed to the account that runs PostgreSQL, so root uses /var/cache. */
export function cacheDir(): string {
  const { CATENA_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (CATENA_CACHE_DIR) return resolve(CATENA_CACHE_DIR);
  return join(isRoot() ? '/var/cache' : XDG_CACHE_HOME || join(homedir(), '.cache'), 'catena');
}

export const installPrefix = (server: Server): string => join(cacheDir(), server);

/** Written last, so that an installation that was cut short is never used. */
export const installedMarker = (server: Server): string => join(installPrefix(server), '.installed');

/** Where the user has said to look, in place of PATH and the system's usual folders. */
export function chosenDirs(): string[] | undefined {
  const { CATENA_SERVER_PATH } = process.env;
  return CATENA_SERVER_PATH ? CATENA_SERVER_PATH.split(delimiter).map((dir) => resolve(dir)) : undefined;
}

/** The folders that may hold a server's programs, in order of preference. */
export function binDirs(server: Server): string[] {
  const kegs = ['/opt/homebrew', '/usr/local', '/home/linuxbrew/.linuxbrew', process.env.HOMEBREW_PREFIX].flatMap(
    (brew) => (brew ? versionedBinDirs(join(brew, 'opt'), server) : []),
  );
  const packaged =
    server === 'postgres'
      ? [...versionedBinDirs('/usr/lib/postgresql', ''), ...versionedBinDirs('/usr', 'pgsql-')]
      : [];
  const cached = existsSync(installedMarker(server)) ? [join(installPrefix(server), 'bin')] : [];
  return [...new Set([...(chosenDirs() ?? [...pathDirs(), ...packaged, ...kegs]), ...cached])];
}

export function findOnPath(name: string): string | undefined {
  return pathDirs()
    .map((dir) => join(dir, name))
    .find(isExecutable);
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function pathDirs(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
}

/** Newest first. */
function versionedBinDirs(parent: string, prefix: string): string[] {
  try {
    return readdirSync(parent)
      .filter((name) => name.startsWith(prefix))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((name) => join(parent, name, 'bin'));
  } catch {
    return [];
  }
}
