import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { Catena } from './catena.js';
import { poll } from './poll.js';
import { verify } from './verify.js';

export const WORKERS = 2;
const REST_OF_START_UP_MS = 1000;

/** Waits until every worker is up and idle, and gives their pids. */
export async function readyWorkers(catena: Catena, count = WORKERS): Promise<number[]> {
  const pids = await poll(`${count} workers`, async () => {
    const workers = await catena.workers();
    return workers.length === count && workers.map(({ pid }) => pid);
  });
  // A worker joins the cluster before it has connected to its queues.
  await delay(REST_OF_START_UP_MS);
  return pids;
}

/** The most that any of these workers has had resident, in MB; undefined where there is no /proc. */
export async function peakMemory(pids: number[]): Promise<number | undefined> {
  if (!existsSync('/proc/self/status')) return undefined;
  let peak = 0;
  for (const pid of pids) {
    const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
    const kilobytes = /^VmHWM:\s*(\d+)/m.exec(status)?.[1];
    verify(kilobytes !== undefined, `the worker with pid ${pid} died.`);
    peak = Math.max(peak, Number(kilobytes) / 1024);
  }
  return peak;
}
