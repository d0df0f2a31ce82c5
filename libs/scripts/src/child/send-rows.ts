import type { Calls } from './calls.js';

const PIECE_CHARACTERS = 1 << 18;
// So that a slow script is seen to make progress.
const LONGEST_HELD_MS = 1_000;

/** JSON.stringify would refuse a bigint, and turn NaN or an invalid date into a null that clears its field. */
export function spell(this: Record<string, unknown>, name: string, value: unknown): unknown {
  if (typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))) return String(value);
  return value === null && this[name] instanceof Date ? 'Invalid Date' : value;
}

/** Each item is a row, or a list of them. */
export async function sendRows(items: unknown, calls: Calls): Promise<void> {
  if (typeof items !== 'object' || items === null || !(Symbol.asyncIterator in items || Symbol.iterator in items))
    throw new Error('A source script must yield its rows, or return a list of them.');
  let [lines, sentAt] = ['', Date.now()];
  let sending: Promise<unknown> | undefined;
  for await (const item of items as AsyncIterable<unknown>) {
    for (const row of Array.isArray(item) ? item : [item]) {
      lines += `${JSON.stringify(row, spell) ?? 'null'}\n`;
      if (lines.length < PIECE_CHARACTERS && Date.now() - sentAt < LONGEST_HELD_MS) continue;
      await sending;
      sending = calls.call('rows', [lines]);
      // The message leaves at the end of this turn, which a script that never waits would not reach.
      await new Promise(setImmediate);
      [lines, sentAt] = ['', Date.now()];
    }
  }
  await Promise.all([sending, calls.call('rows', [lines])]);
}
