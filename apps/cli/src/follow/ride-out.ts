import { setTimeout as pause } from 'node:timers/promises';
import { CatenaError } from '#contracts';
import { ServerFault } from '../api/send-request.js';

export interface Patience {
  limitMs: number;
  retryMs: number;
}

export interface Outage {
  say(remark: string): void;
  signal: AbortSignal;
  /** Called before each new try. */
  reconnect(): Promise<void>;
}

const A_MINUTE: Patience = { limitMs: 60_000, retryMs: 250 };

/** Tries a read again while the orchestrator is away, as it is during a restart. */
export async function rideOut<T>(read: () => Promise<T>, outage: Outage, patience = A_MINUTE): Promise<T> {
  let lostAt: number | undefined;
  for (;;) {
    try {
      const reply = await read();
      if (lostAt !== undefined) outage.say('The orchestrator is back.');
      return reply;
    } catch (error) {
      if (!mayPass(error)) throw error;
      if (lostAt === undefined) outage.say('The orchestrator is not answering. Trying again for a minute.');
      lostAt ??= performance.now();
      if (performance.now() - lostAt >= patience.limitMs) throw error;
      await pause(patience.retryMs, undefined, { signal: outage.signal });
      await outage.reconnect();
    }
  }
}

function mayPass(error: unknown): boolean {
  return error instanceof ServerFault || (error instanceof CatenaError && error.code === 'unavailable');
}
