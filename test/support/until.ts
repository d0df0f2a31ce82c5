import { vi } from 'vitest';

/** Waits until `look` gives something truthy, and gives that. */
export function until<Value>(look: () => Value | Promise<Value>) {
  return vi.waitUntil(look, { timeout: 45_000, interval: 20 });
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
