import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { glob } from 'tinyglobby';
import { describe, expect, onTestFinished, test } from 'vitest';
import { commits } from '../drills/chaos/faults/fault-points.js';
import { TcpProxy } from '../drills/chaos/rig/proxy.js';
import { root } from './support/catena.js';
import { attemptsOf, useCluster } from './support/cluster.js';

const chaos = (...args: string[]) =>
  new Promise<{ status: number | null; output: string }>((resolve) => {
    const child = execFile(process.execPath, ['dist/drills/chaos/main.js', ...args], { cwd: root }, (_, out, err) =>
      resolve({ status: child.exitCode, output: out + err }),
    );
  });

test('a short seeded run breaks no invariant', { timeout: 180_000 }, async () => {
  const { status, output } = await chaos('--seed', '1', '--faults', '10');
  expect(output).toContain('No invariant was broken.');
  expect(output).toMatch(/^Seed 1: 1\d faults in .* [1-9]\d* rounds checked/m);
  expect(status).toBe(0);
});

test('an unknown kind of fault is refused', async () => {
  expect(await chaos('--only', 'meteor')).toEqual({ status: 2, output: expect.stringContaining('kill-worker') });
});

test('every kind of commit in the source has its fault points', async () => {
  const files = await glob('{apps,libs}/*/src/**/*.ts', { cwd: root, absolute: true, ignore: '**/*.test.ts' });
  const source = (await Promise.all(files.map((file) => readFile(file, 'utf8')))).join('');
  const named = [...source.matchAll(/\.(?:transaction|commit|change)\(\s*(?:tx, )?'([\w-]+)'/g)].map(
    ([, kind]) => kind,
  );
  // These commit a task's last work, under the name of the task's kind.
  const tasks = ['callback', 'pre-import', 'post-import'];
  expect(new Set(Object.keys(commits))).toEqual(new Set([...named, ...tasks]));
});

describe('a fault too rare for a short run', () => {
  const cluster = useCluster({ workers: 0 });

  test('a claim that commits after its connection broke is given back', async () => {
    const yaml = `
tables: { row: { fields: { n: integer } } }
chains: { rows: { imports: { a: { source: { file: rows.csv }, table: row } } } }`;
    await cluster.apply(yaml, { 'rows.csv': 'n\n1\n' });
    const proxy = await TcpProxy.open(cluster.servers.databaseUrl);
    onTestFinished(() => proxy.close());
    await cluster.addWorker({ DATABASE_URL: proxy.url });
    proxy.onCommit = () => 150;
    const run = await cluster.run('rows');
    expect(proxy.onCommit).toBeUndefined();
    expect(attemptsOf(run.imports[0])).toEqual(['transform succeeded']);
  });
});
