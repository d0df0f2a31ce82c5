import { FULL_SIZE } from '../options.js';
import type { Target } from '../scenarios/scenario.js';
import { count, duration, percentile, ratio } from './figures.js';
import { markdownTable } from './tables.js';

const WORKER_LIMIT_MB = 512;
const RECOVERY_LIMIT_SECONDS = 1;
const LATENESS_LIMIT_SECONDS = 0.1;

export function speedTarget(goal: string, speed: number | undefined, least: number): Target {
  return { goal, result: speed === undefined ? undefined : { figure: ratio(speed), met: speed >= least } };
}

export function memoryTarget(work: string, peak: number | undefined): Target {
  return {
    goal: `${work}: a worker's peak resident memory under ${WORKER_LIMIT_MB} MB`,
    result: peak === undefined ? undefined : { figure: `${Math.round(peak)} MB`, met: peak < WORKER_LIMIT_MB },
  };
}

export function recoveryTarget(what: string, seconds: number[]): Target {
  const worst = Math.max(...seconds);
  return {
    goal: `${what}: under ${RECOVERY_LIMIT_SECONDS} s at worst`,
    result: { figure: duration(worst), met: worst < RECOVERY_LIMIT_SECONDS },
  };
}

export function latenessTarget(what: string, seconds: number[]): Target {
  const late = percentile(seconds, 0.99);
  return {
    goal: `${what}: under ${duration(LATENESS_LIMIT_SECONDS)} at the 99th percentile`,
    result: { figure: duration(late), met: late < LATENESS_LIMIT_SECONDS },
  };
}

export function targetsTable(targets: Target[], rows: number): string {
  const table = markdownTable(
    ['Target', 'Measured', 'Verdict'],
    targets.map(({ goal, result }) =>
      result ? [goal, result.figure, result.met ? 'met' : 'missed'] : [goal, '', 'not measured'],
    ),
  );
  if (rows === FULL_SIZE) return table;
  return `${table}\n\nThe targets are set for ${count(FULL_SIZE)} rows; this run had ${count(rows)}.`;
}
