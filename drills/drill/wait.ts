import { setTimeout as delay } from 'node:timers/promises';

const LIMIT_MS = 60_000;

/** Looks until the value is as wanted or the time is up, and gives the last one seen. */
export async function settle<T>(look: () => Promise<T>, isWanted: (value: T) => boolean): Promise<T> {
  const deadline = performance.now() + LIMIT_MS;
  for (;;) {
    const value = await look();
    if (isWanted(value) || performance.now() > deadline) return value;
    await delay(100);
  }
}

/** For what must happen before the drill can go on. */
export async function waitFor<T>(what: string, look: () => Promise<T | undefined | false>): Promise<T> {
  const value = await settle(look, Boolean);
  if (!value) throw new Error(`Waited ${LIMIT_MS / 1000} s in vain for ${what}.`);
  return value;
}
