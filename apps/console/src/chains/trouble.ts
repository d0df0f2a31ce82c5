import type { ChainStatus } from '#contracts';

/** The runs that keep a chain's alerts firing, newest first. */
export function troubledRuns({ stalls, failedRun }: ChainStatus): string[] {
  const runs = new Set([...stalls.map(({ run }) => run), ...(failedRun ? [failedRun] : [])]);
  return [...runs].sort((a, b) => Number(b) - Number(a));
}

/** Trouble first, then what is running, then the rest by name. */
export function byUrgency(a: ChainStatus, b: ChainStatus): number {
  const rank = (chain: ChainStatus) =>
    troubledRuns(chain).length > 0 ? 0 : chain.lastRun?.state === 'running' ? 1 : 2;
  return rank(a) - rank(b) || a.name.localeCompare(b.name);
}
