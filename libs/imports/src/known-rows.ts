import { HashIndex } from './hash-index.js';

/** The rows that the table already reflects, by their fingerprints. */
export class KnownRows {
  readonly words: Uint32Array;
  private readonly index: HashIndex;
  /** In a table with no key, a record stands for one row, however many are alike. */
  private readonly unclaimed: Uint32Array | undefined;

  /** The entries from here on are of archived records. */
  readonly firstArchived: number;

  constructor(live: Buffer, archived: Buffer, keyless: boolean) {
    this.firstArchived = live.length / 16;
    const fingerprints = archived.length === 0 ? live : Buffer.alloc(live.length + archived.length);
    if (fingerprints !== live) archived.copy(fingerprints, live.copy(fingerprints));
    this.words = new Uint32Array(fingerprints.buffer, fingerprints.byteOffset, fingerprints.length / 4);
    const count = this.words.length / 4;
    this.index = new HashIndex(this.words, 0, count);
    this.unclaimed = keyless ? new Uint32Array(count) : undefined;
    for (let entry = 0; entry < count; entry++) {
      const first = this.index.add(entry);
      if (this.unclaimed) this.unclaimed[first]!++;
    }
  }

  /** The fingerprint's entry in `words` for a row with this hash, or -1. */
  claim(low: number, high: number): number {
    const entry = this.index.find(low, high);
    if (entry === -1 || !this.unclaimed) return entry;
    if (this.unclaimed[entry] === 0) return -1;
    this.unclaimed[entry]!--;
    return entry;
  }
}
