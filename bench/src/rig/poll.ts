import { setTimeout as delay } from 'node:timers/promises';

export const POLL_MS = 10;
const LIMIT_MS = 120_000;

/** Looks until it finds something. */
export async function poll<Found>(
  what: string,
  look: () => Promise<Found | undefined | false>,
  everyMs = POLL_MS,
): Promise<Found> {
  const deadline = performance.now() + LIMIT_MS;
  while (performance.now() < deadline) {
    const found = await look();
    if (found !== undefined && found !== false) return found;
    await delay(everyMs);
  }
  throw new Error(`Waited ${LIMIT_MS / 1000} s in vain for ${what}.`);
}
