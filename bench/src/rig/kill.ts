import { poll } from './poll.js';
import { verify } from './verify.js';

/** Kills one of the cluster's workers, and gives the seconds until its death has had the effect. */
export async function timeFromKill(
  pid: number,
  workers: number[],
  effect: string,
  isSeen: () => Promise<boolean>,
): Promise<number> {
  verify(workers.includes(pid), `an attempt names the pid ${pid}, which is no worker's.`);
  const start = performance.now();
  process.kill(pid, 'SIGKILL');
  await poll(effect, isSeen);
  return (performance.now() - start) / 1000;
}
