import { z } from 'zod';
import type { Bundle } from '#definitions';
import type { ScriptMethods } from '#scripts';
import { completeToken } from './callback-tokens.js';
import { delayMs, parseOrRefuse, queueEvent, withinJsonLimit } from './queue-event.js';

/** An export of a script, and its argument. */
export interface LaterCall {
  name: string;
  args: unknown;
}

const completion = z.tuple([z.string('must be a token'), z.strictObject({ error: z.string().optional() }).optional()]);

/** The context's methods that every script has. */
export function commonMethods(bundle: Bundle): ScriptMethods {
  return {
    'events.queue': ({ transaction }, name, options) =>
      transaction.use((tx) => queueEvent(tx, bundle, String(name), options)),
    async complete({ transaction, clean }, ...args) {
      const [token, outcome] = parseOrRefuse(completion, args, 'ctx.complete');
      const { kind } = await transaction.use((tx) => completeToken(tx, token, outcome?.error && clean(outcome.error)));
      return kind === 'completed';
    },
  };
}

export const scriptDuration = (text: unknown, what: string): number => parseOrRefuse(delayMs, text, what);

/** The arguments of `ctx.later`, as the script's process sends them. */
export function readLaterCall([delay, name, json]: unknown[]): { delayMs: number; call: LaterCall } {
  const args = withinJsonLimit(json as string | undefined, 'The argument of ctx.later');
  return {
    delayMs: scriptDuration(delay, 'The delay of ctx.later'),
    call: { name: String(name), args: args === undefined ? undefined : JSON.parse(args) },
  };
}
