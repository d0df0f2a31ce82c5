import { isDeepStrictEqual } from 'node:util';
import { settle } from './wait.js';

const WIDTH = 32;

/** Tells the user what is happening, and sets what was expected against what was observed. */
export class Report {
  passed = 0;
  failed = 0;

  constructor(
    private readonly print: (line: string) => void,
    private readonly signal?: AbortSignal,
  ) {}

  heading(title: string): void {
    this.print(`\n${title}`);
  }

  say(sentence: string): void {
    this.print(`  ${sentence}`);
  }

  check(what: string, expected: unknown, observed: unknown): void {
    const matches = isDeepStrictEqual(expected, observed);
    this[matches ? 'passed' : 'failed']++;
    const start = `  ${matches ? 'ok      ' : 'MISMATCH'} ${what}`.padEnd(WIDTH + 11);
    const [wanted, seen] = [`expected ${show(expected)}`, `observed ${show(observed)}`];
    const separator = wanted.length < WIDTH ? ' '.repeat(WIDTH - wanted.length) : `\n${' '.repeat(start.length)}`;
    this.print(start + wanted + separator + seen);
  }

  /** For what follows a change only after a scrape. */
  async checkSoon(what: string, expected: unknown, observe: () => Promise<unknown>): Promise<void> {
    const observed = await settle(observe, (value) => {
      this.signal?.throwIfAborted();
      return isDeepStrictEqual(expected, value);
    });
    this.check(what, expected, observed);
  }
}

const show = (value: unknown): string => (Array.isArray(value) ? value.join(', ') || 'none' : String(value));
