import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { Report } from '../../drills/drill/report.js';

const drill = (...args: string[]) =>
  promisify(execFile)(process.execPath, ['dist/drills/drill.js', ...args], { cwd: new URL('../..', import.meta.url) });

test('the drill passes on local processes', { timeout: 120_000 }, async () => {
  expect((await drill()).stdout).toMatch(/^19 as expected, 0 not\.$/m);
});

test('the drill refuses an unknown option', async () => {
  await expect(drill('--docker')).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('Usage') });
});

test('a mismatch is counted and shown', () => {
  const lines: string[] = [];
  const report = new Report((line) => lines.push(line));
  report.check('attempts', ['abandoned'], ['abandoned', 'running']);
  expect(report).toMatchObject({ passed: 0, failed: 1 });
  expect(lines).toEqual([expect.stringMatching(/MISMATCH attempts +expected abandoned +observed abandoned, running$/)]);
});
