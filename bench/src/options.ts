import { parseArgs } from 'node:util';

export const FULL_SIZE = 1_000_000;

export interface Options {
  scenarios: string[];
  rows: number;
  rounds: number;
}

export function readOptions(args: string[], known: string[]): Options {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { rows: { type: 'string', default: String(FULL_SIZE) }, rounds: { type: 'string', default: '3' } },
  });
  const unknown = positionals.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no scenario "${unknown}". Choose from: ${known.join(', ')}.`);
  return {
    scenarios: positionals.length > 0 ? [...new Set(positionals)] : known,
    rows: wholeNumber('--rows', values.rows, 1000, 1_000_000_000),
    // Each nightly round changes a hundredth of the rows that no other round does.
    rounds: wholeNumber('--rounds', values.rounds, 1, 100),
  };
}

function wholeNumber(option: string, text: string, least: number, most: number): number {
  const value = Number(text);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new Error(`${option} takes a whole number from ${least} to ${most}.`);
}
