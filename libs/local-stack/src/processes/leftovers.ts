import { writeFileSync } from 'node:fs';
import { CatenaError } from '#contracts';
import { hasCode, readIfPresent } from '../files.js';
import { waitUntil } from '../wait-until.js';
import { identityOf, isRunning, pidOf } from './process-identity.js';

export function recordProcess(file: string, pid: number): void {
  writeFileSync(file, identityOf(pid) ?? '', { mode: 0o600 });
}

/**
 * Ends the recorded process if it still runs: its owner died a moment ago, or its guardian was killed too.
 * Only the holder of the state folder's lock may call this.
 */
export async function endLeftover(file: string, signals: NodeJS.Signals[]): Promise<void> {
  const identity = (await readIfPresent(file)) ?? '';
  if (!isRunning(identity)) return;
  for (const signal of signals) {
    try {
      process.kill(pidOf(identity), signal);
      process.kill(pidOf(identity), 'SIGCONT');
    } catch (error) {
      if (!hasCode(error, 'ESRCH')) throw error;
    }
    if (await waitUntil(() => !isRunning(identity), 5000)) return;
  }
  throw new CatenaError('conflict', `Process ${pidOf(identity)}, left by an earlier local stack, will not end.`);
}
