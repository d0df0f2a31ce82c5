import { closeSync, fstatSync, mkdirSync, openSync, readSync } from 'node:fs';
import { stat, truncate } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const MAX_LOG_BYTES = 20 * 1024 * 1024;
const TAIL_BYTES = 16 * 1024;
const TAIL_LINES = 20;

export function logFileOf(stateDir: string, name: string): string {
  return join(stateDir, 'logs', `${name}.log`);
}

/** Opens a log for appending; `start` is where this writer's part of it begins. */
export function openLog(file: string): { fd: number; start: number } {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const fd = openSync(file, 'a', 0o600);
  return { fd, start: fstatSync(fd).size };
}

/** The last lines written after the offset `start`. */
export function tailOf(file: string, start: number): string {
  const fd = openSync(file, 'r');
  try {
    const { size } = fstatSync(fd);
    const from = Math.max(start > size ? 0 : start, size - TAIL_BYTES);
    const buffer = Buffer.alloc(size - from);
    readSync(fd, buffer, 0, buffer.length, from);
    return buffer.toString().trimEnd().split('\n').slice(-TAIL_LINES).join('\n');
  } finally {
    closeSync(fd);
  }
}

/** Empties large logs, now and every minute until the returned function is called. Writers append, so they go on. */
export async function boundLogs(files: string[]): Promise<() => void> {
  const emptyLarge = () =>
    Promise.allSettled(
      files.map(async (file) => {
        if ((await stat(file)).size > MAX_LOG_BYTES) await truncate(file);
      }),
    );
  await emptyLarge();
  const timer = setInterval(() => void emptyLarge(), 60_000).unref();
  return () => clearInterval(timer);
}
