import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { onTestFinished, vi } from 'vitest';

export const STAND_IN = fileURLToPath(new URL('stand-in-node.js', import.meta.url));
export const OWNER = fileURLToPath(new URL('owner.js', import.meta.url));
export const SLOW = { timeout: 120_000 };

export const quiet = (): void => {};
export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: 30_000, interval: 20 });

/** A folder that only this user can enter, removed after the test. */
export function tempDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'catena-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }), SLOW.timeout);
  return dir;
}

export function stopAfterTest<T extends { stop(): Promise<void> }>(started: T): T {
  onTestFinished(() => started.stop(), SLOW.timeout);
  return started;
}

export async function query(connectionString: string, sql: string): Promise<unknown[]> {
  const client = new pg.Client({ connectionString });
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** What the stand-in last said of itself; throws until it has. */
export function lastStart(logFile: string): { pid: number; role: string; env: Record<string, string> } {
  return JSON.parse(readFileSync(logFile, 'utf8').trim().split('\n').at(-1) ?? '');
}

export function descendantsOf(ancestor: number): { pid: number; command: string }[] {
  const all = execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, parent, ...words]) => ({ pid: Number(pid), parent: Number(parent), command: words.join(' ') }));
  const below = (pid: number): typeof all =>
    all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(ancestor);
}
