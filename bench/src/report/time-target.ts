import type { Target } from '../scenarios/scenario.js';
import { duration } from './figures.js';

export function timeTarget(what: string, seconds: number, limit: number): Target {
  const figure = seconds < 0.01 ? `${(seconds * 1000).toFixed(1)} ms` : duration(seconds);
  return { goal: `${what}: ${duration(limit)} at most`, result: { figure, met: seconds <= limit } };
}
