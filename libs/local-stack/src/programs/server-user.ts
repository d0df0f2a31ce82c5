import { execFileSync } from 'node:child_process';
import { CatenaError } from '#contracts';

export interface User {
  uid: number;
  gid: number;
}

export const isRoot = (): boolean => process.getuid?.() === 0;

let found: User | undefined;

/** The account that PostgreSQL runs under, since it refuses root. Undefined means our own. */
export function serverUser(): User | undefined {
  if (!isRoot()) return undefined;
  found ??= lookUp('postgres') ?? lookUp('nobody');
  if (found) return found;
  throw new CatenaError(
    'unavailable',
    'PostgreSQL will not run as root, and there is no account named postgres or nobody. ' +
      'Run Catena as an ordinary user, or add one: useradd --system postgres',
  );
}

function lookUp(name: string): User | undefined {
  try {
    const ids = /uid=(\d+).*?gid=(\d+)/.exec(
      execFileSync('/usr/bin/id', [name], { encoding: 'utf8', stdio: 'pipe', env: {} }),
    );
    return ids ? { uid: Number(ids[1]), gid: Number(ids[2]) } : undefined;
  } catch {
    return undefined;
  }
}
