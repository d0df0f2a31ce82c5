import { readSync, writeSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { serialize } from 'node:v8';
import { BLOCKING_FD, type BlockingMessage, type FromChild, MAX_MESSAGE_BYTES, type ToChild } from '../messages.js';

type Reply = Extract<ToChild, { kind: 'reply' }>;

const pending = new Map<number, { rows: unknown[]; replied: Promise<Reply>; reply: (reply: Reply) => void }>();
let lastCall = 0;

process.on('message', (message: ToChild) => {
  if (message.kind === 'rows') pending.get(message.call)?.rows.push(...message.rows);
  if (message.kind === 'reply') pending.get(message.call)?.reply(message);
});

export function tell(message: FromChild): void {
  process.send!(message);
}

/** Has the worker carry out a method. A query's result is the rows that came ahead of the reply. */
export async function call(method: string, args: unknown[]): Promise<unknown> {
  // Made now, while the stack still shows the script's own line.
  const failure = new Error();
  if (serialize(args).length > MAX_MESSAGE_BYTES) {
    throw Object.assign(failure, {
      message: `The arguments of ${method} are over the limit of ${MAX_MESSAGE_BYTES >> 20} MB.`,
    });
  }
  const id = ++lastCall;
  const rows: unknown[] = [];
  let reply!: (reply: Reply) => void;
  const replied = new Promise<Reply>((resolve) => (reply = resolve));
  pending.set(id, { rows, replied, reply });
  tell({ kind: 'call', call: id, method, args });
  const { value, error } = await replied;
  pending.delete(id);
  if (error) throw Object.assign(failure, error);
  return method === 'query' ? rows : value;
}

/** A call that the script forgot to await still counts, and so does its failure. */
export async function settleCalls(): Promise<void> {
  do {
    await Promise.all([...pending.values()].map(({ replied }) => replied));
    await nextTurn();
  } while (pending.size > 0);
}

export function askAndBlock(message: BlockingMessage): { value?: string; error?: string } {
  writeSync(BLOCKING_FD, `${JSON.stringify(message)}\n`);
  let answer = Buffer.alloc(0);
  for (const piece = Buffer.alloc(1 << 16); answer.at(-1) !== 10;) {
    answer = Buffer.concat([answer, piece.subarray(0, readSync(BLOCKING_FD, piece))]);
  }
  return JSON.parse(answer.toString()) as { value?: string; error?: string };
}
