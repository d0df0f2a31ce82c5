import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';

export const USAGE = 'Usage: npm run chaos -- [--seed N] [--faults N] [--only KIND,KIND...]';

export interface Options {
  seed: number;
  faults: number;
  /** The kinds of fault to deal; undefined for all. */
  only: string[] | undefined;
}

export function readOptions(args: string[], kinds: string[]): Options {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ args, options: { seed: text, faults: text, only: text } });
  const only = values.only?.split(',');
  const unknown = only?.find((kind) => !kinds.includes(kind));
  if (unknown !== undefined) throw new Error(`There is no fault "${unknown}". The kinds are: ${kinds.join(', ')}.`);
  return {
    seed: wholeNumber('seed', values.seed) ?? randomInt(1_000_000),
    faults: wholeNumber('faults', values.faults) ?? 100,
    only,
  };
}

function wholeNumber(option: string, text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d{1,15}$/.test(text))
    throw new Error(`--${option} takes a whole number, not "${text}".`);
  return text === undefined ? undefined : Number(text);
}
