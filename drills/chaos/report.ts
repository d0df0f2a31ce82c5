import { commits } from './faults/fault-points.js';
import type { Findings } from './findings.js';
import type { Options } from './options.js';
import { faults } from './storm.js';

const seconds = (ms: number): string => `${(ms / 1_000).toFixed(1)} s`;
const row = (name: string, ...cells: (string | number)[]): string =>
  name.padEnd(32) + cells.map((cell) => String(cell).padStart(7)).join('');

export function report(findings: Findings, { seed }: Options, kinds: string[], elapsedMs: number): string {
  const { faultCount, rounds, resumes, reprocesses, takeOversMs, violations } = findings;
  const count = (kind: string): number => findings.faults.get(kind) ?? 0;
  const never = kinds.filter((kind) => count(kind) === 0);
  return [
    '',
    row('Fault', 'landed'),
    ...faults.filter(({ kind }) => count(kind) > 0).map(({ kind }) => row(kind, count(kind))),
    '',
    row('Death at a commit', 'before', 'after'),
    ...Object.keys(commits)
      .filter((kind) => count(`before-${kind}`) + count(`after-${kind}`) > 0)
      .map((kind) => row(kind, count(`before-${kind}`), count(`after-${kind}`))),
    '',
    `Never fired: ${never.join(', ') || 'none'}.`,
    takeOversMs.length === 0
      ? 'No task was taken over from a frozen worker.'
      : `Slowest take-over from a frozen worker: ${seconds(Math.max(...takeOversMs))}, of ${takeOversMs.length}.`,
    `Seed ${seed}: ${faultCount} faults in ${seconds(elapsedMs)}, ${rounds} rounds checked, ${resumes} requests to resume, ${reprocesses} to reprocess.`,
    ...violations.map((violation) => `BROKEN ${violation}`),
    ...(violations.length === 0 ? ['No invariant was broken.'] : []),
  ].join('\n');
}
