import type { Rows } from '#sources';
import { hasher } from './hash.js';
import type { ImportSet } from './import-set.js';
import type { KnownRows } from './known-rows.js';
import type { RowReader } from './row-reader.js';

const UNCHANGED = 1;
const HAS_KEY = 2;
const KEPT_BYTES = 48 << 20;

/** One pass over an import set before any write: each row's fingerprint, and whether the table already has it. */
export class Scan {
  /** Four words for each row: the hash of its bytes, then the hash of its key. */
  words = new Uint32Array(0);
  private flags = new Uint8Array(0);
  /** Rows that need writing, as far as they fit, so that most batches are never fetched back. */
  private readonly kept = new Map<number, Rows>();
  private keptBytes = 0;

  constructor(
    readonly set: ImportSet,
    readonly reader: RowReader,
  ) {}

  /** The part that can be done while the table's fingerprints are still on their way. */
  hash(rows: Rows): void {
    this.makeRoom(rows.ordinals.at(-1)! + 1);
    const hashes = new BigUint64Array(this.words.buffer);
    rows.ordinals.forEach((row, index) => (hashes[2 * row] = hasher.h64Raw(rows.raw(index))));
  }

  /** Takes a batch that has been hashed. False where a value calls for a survey of its column; the scan is then of no use. */
  compare(batch: number, rows: Rows, known: KnownRows): boolean {
    const { words, flags, reader } = this;
    for (const row of rows.ordinals) {
      const entry = known.claim(words[4 * row]!, words[4 * row + 1]!);
      if (entry === -1) continue;
      // The record remembers its row's key too, so an unchanged row is never even parsed.
      words[4 * row + 2] = known.words[4 * entry + 2]!;
      words[4 * row + 3] = known.words[4 * entry + 3]!;
      flags[row] = UNCHANGED | HAS_KEY;
    }

    const hashes = new BigUint64Array(words.buffer);
    const changed = rows.filter((row) => !this.isUnchanged(row));
    let needsSurvey = false;
    changed.forEachReadable(reader.layout, (cells, row) => {
      needsSurvey ||= reader.needsSurvey(cells);
      const key = reader.keyOf(cells);
      if (key === undefined) return;
      hashes[2 * row + 1] = hasher.h64(key);
      flags[row] = HAS_KEY;
    });
    const size = changed.bytes.length + 32 * changed.count;
    if (this.keptBytes + size <= KEPT_BYTES) {
      this.keptBytes += size;
      this.kept.set(batch, changed);
    }
    return !needsSurvey;
  }

  isUnchanged(row: number): boolean {
    return (this.flags[row]! & UNCHANGED) !== 0;
  }

  hasKey(row: number): boolean {
    return (this.flags[row]! & HAS_KEY) !== 0;
  }

  /** The batch's wanted rows, from memory where it has them all. Undefined where none is wanted. */
  async rows(batch: number, wanted: (row: number) => boolean): Promise<Rows | undefined> {
    const [first, end] = this.set.rowRange(batch);
    let any = false;
    let kept = this.kept.get(batch);
    for (let row = first; row < end; row++) {
      if (!wanted(row)) continue;
      any = true;
      if (this.isUnchanged(row)) kept = undefined;
    }
    return any ? (kept ?? (await this.set.rows(batch))).filter(wanted) : undefined;
  }

  /** 32 digits for each row. */
  hashesAsHex(rows: number[]): string {
    const gathered = new Uint32Array(4 * rows.length);
    for (let word = 0; word < gathered.length; word++) gathered[word] = this.words[4 * rows[word >> 2]! + (word & 3)]!;
    return Buffer.from(gathered.buffer).toString('hex');
  }

  forget(batch: number): void {
    this.kept.delete(batch);
  }

  private makeRoom(rows: number): void {
    if (rows <= this.flags.length) return;
    const capacity = Math.ceil(rows * 1.5);
    const [words, flags] = [new Uint32Array(4 * capacity), new Uint8Array(capacity)];
    words.set(this.words);
    flags.set(this.flags);
    [this.words, this.flags] = [words, flags];
  }
}
