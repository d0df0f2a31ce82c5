import { createHash } from 'node:crypto';

/** Seeded choices. Each purpose has a sequence of its own, so that timing in one does not shift another. */
export class Dice {
  private throws = 0;

  constructor(
    private readonly seed: number,
    private readonly purpose: string,
  ) {}

  /** A whole number from `low` up to, but not including, `high`. */
  between(low: number, high: number): number {
    const bits = createHash('sha256').update(`${this.seed} ${this.purpose} ${this.throws++}`).digest();
    return low + (bits.readUInt32BE() % (high - low));
  }

  pick<Item>(items: readonly Item[]): Item | undefined {
    return items.length === 0 ? undefined : items[this.between(0, items.length)];
  }

  /** Deals every card once in a random order, then shuffles again, so that no kind is left to luck. */
  *deal<Card>(cards: readonly Card[]): Generator<Card> {
    while (cards.length > 0) {
      const deck = [...cards];
      while (deck.length > 0) yield* deck.splice(this.between(0, deck.length), 1);
    }
  }
}
