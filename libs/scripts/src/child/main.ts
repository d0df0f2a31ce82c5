// The process that one call of a user's script runs in.
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { Worker } from 'node:worker_threads';
import type { Start, ToChild } from '../messages.js';
import { settleCalls, tell } from './calls.js';
import { createContext } from './context.js';

const [memoryBytes, parent] = process.argv.slice(2).map(Number);
new Worker(new URL('watchdog.js', import.meta.url), { workerData: { memoryBytes, parent } });

async function run(start: Start): Promise<void> {
  const folder = dirname(start.file);
  const fail = (error: unknown): void => tell({ kind: 'threw', message: describe(error, folder) });
  process.on('uncaughtException', fail);
  try {
    const script = (await import(pathToFileURL(start.file).href)) as { default: (context: object) => unknown };
    rmSync(folder, { recursive: true });
    await script.default(createContext(start));
    await settleCalls();
    // What the script printed must reach the worker before the worker ends this process.
    for (const output of [process.stdout, process.stderr]) await new Promise((resolve) => output.write('', resolve));
    tell({ kind: 'returned' });
  } catch (error) {
    fail(error);
  }
}

/** The message, and the innermost place in the user's own files. */
function describe(error: unknown, folder: string): string {
  if (!(error instanceof Error)) return typeof error === 'string' ? error : inspect(error);
  const places = (error.stack ?? '')
    .split('\n')
    .flatMap((frame) => (/^ +at /.test(frame) ? (frame.split(`${folder}/`)[1] ?? []) : []));
  const place = /^(.*):(\d+):\d+/.exec(places.find((each) => !each.includes('node_modules')) ?? '');
  const cause = error.cause instanceof Error ? `: ${error.cause.message}` : '';
  return `${error.message.slice(0, 60_000) || error.name}${cause}${place ? ` (${place[1]} line ${place[2]})` : ''}`;
}

process.on('message', (message: ToChild) => {
  if (message.kind === 'start') void run(message);
});
