const SEED = 0x5eed_ca7e;

/** Shuffles the 32-bit integers: no two inputs give one output. */
export function scatter(value: number): number {
  let bits = value ^ SEED;
  bits = Math.imul(bits ^ (bits >>> 16), 0x7feb_352d);
  bits = Math.imul(bits ^ (bits >>> 15), 0x846c_a68b);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** A unique key, in an order unrelated to the rows'. */
export const codeOf = (index: number): string => `CI-${scatter(index).toString(16).padStart(8, '0')}`;

/** Each row has a sequence of its own, so any row can be made again without the others. */
export class RowRandom {
  private state: number;

  constructor(index: number) {
    this.state = scatter(index);
  }

  below(limit: number): number {
    this.state = (this.state + 0x9e37_79b9) | 0;
    return scatter(this.state) % limit;
  }

  pick(choices: readonly string[]): string {
    return choices[this.below(choices.length)]!;
  }

  /** Empty one time in `odds`. */
  mostly(value: string, odds: number): string {
    return this.below(odds) === 0 ? '' : value;
  }
}
