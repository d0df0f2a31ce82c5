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

  /** False where a value calls for a survey of its column; the scan is then of no use. */
  add(batch: number, rows: Rows, known: KnownRows): boolean {
    const [first, end] = this.set.rowRange(batch);
    this.makeRoom(end);
    const { words, flags, reader } = this;
    const hashes = new BigUint64Array(words.buffer);

    for (let row = first; row < end; row++) {
      hashes[2 * row] = hasher.h64Raw(rows.raw(row - first));
      const entry = known.claim(words[4 * row]!, words[4 * row + 1]!);
      if (entry === -1) continue;
      // The record remembers its row's key too, so an unchanged row is never even parsed.
      words[4 * row + 2] = known.words[4 * entry + 2]!;
      words[4 * row + 3] = known.words[4 * entry + 3]!;
      flags[row] = UNCHANGED | HAS_KEY;
    }

    const changed = rows.filter((row) => !this.isUnchanged(row));
    for (const [index, cells] of changed.cells(reader.layout).entries()) {
      if (!Array.isArray(cells)) continue;
      if (reader.needsSurvey(cells)) return false;
      const key = reader.keyOf(cells);
      if (key === undefined) continue;
      const row = changed.ordinals[index]!;
      hashes[2 * row + 1] = hasher.h64(key);
      flags[row] = HAS_KEY;
    }
    const size = changed.bytes.length + 32 * changed.count;
    if (this.keptBytes + size <= KEPT_BYTES) {
      this.keptBytes += size;
      this.kept.set(batch, changed);
    }
    return true;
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
