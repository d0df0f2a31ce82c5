// The process that users' scripts run in.
import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import type { Start, ToChild } from '../messages.js';
import { Calls, hearReply, outbox, sessionOfError } from './calls.js';
import { createContext, type ScriptModule } from './context.js';
import { describeError } from './describe-error.js';

const [memoryBytes, parent, folder = ''] = process.argv.slice(2);
new Worker(new URL('watchdog.js', import.meta.url), {
  workerData: { memoryBytes: Number(memoryBytes), parent: Number(parent), folder },
});

type Condition = (event: unknown, record: unknown) => unknown;

const modules = new Map<string, Promise<ScriptModule>>();
const conditions = new Map<string, Condition>();

function load(file: string): Promise<ScriptModule> {
  if (!modules.has(file))
    modules.set(
      file,
      import(pathToFileURL(file).href).finally(() => rmSync(file)),
    );
  return modules.get(file)!;
}

function holds(condition: string, { event, record }: { event?: unknown; record?: unknown }): boolean {
  if (!conditions.has(condition)) {
    // oxlint-disable-next-line typescript/no-implied-eval -- the project's own code, in the process made for it
    conditions.set(condition, new Function('event', 'record', `'use strict'; return (${condition}\n)`) as Condition);
  }
  return Boolean(conditions.get(condition)!(event, record));
}

async function run(start: Start): Promise<void> {
  const { session, entry, condition, properties } = start;
  try {
    if (condition === undefined || holds(condition, properties)) {
      const script = await load(start.file);
      const main = script[entry?.name ?? 'default'];
      if (typeof main !== 'function') throw new Error(`It exports no function called ${entry?.name ?? 'default'}.`);
      const calls = new Calls(session);
      await main(createContext(start, script, calls), entry?.args);
      await calls.settle();
    }
    await printed();
    outbox.add({ kind: 'returned', session });
  } catch (error) {
    await printed();
    outbox.add({ kind: 'threw', session, message: describeError(error, folder) });
  }
}

/** What a script printed must reach the worker before the worker ends this process. */
async function printed(): Promise<void> {
  for (const output of [process.stdout, process.stderr]) {
    if (output.writableLength > 0) await new Promise((resolve) => output.write('', resolve));
  }
}

process.on('uncaughtException', (error) => {
  const [session, message] = [sessionOfError.get(error), describeError(error, folder)];
  outbox.add(session === undefined ? { kind: 'crashed', message } : { kind: 'threw', session, message });
  outbox.flush();
});

process.on('message', (messages: ToChild[]) => {
  for (const message of messages) {
    if (message.kind === 'start') void run(message);
    else if (message.kind === 'ping') outbox.add({ kind: 'pong' });
    else hearReply(message);
  }
});
outbox.add({ kind: 'pong' });
outbox.flush();
