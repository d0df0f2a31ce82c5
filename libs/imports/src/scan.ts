import type { Cell, Rows } from '#sources';
import { hasher } from './hash.js';
import type { ImportSet } from './import-set.js';
import type { KnownRows } from './known-rows.js';
import type { RowReader } from './row-reader.js';

const UNCHANGED = 1;
const ARCHIVED = 2;
const VERBATIM = 4;
const KEPT_BYTES = 48 << 20;

/** One pass over an import set before any write: each row's fingerprint, and whether the table already has it. */
export class Scan {
  /** Four words for each row: the hash of its bytes, then the hash of its key. */
  words = new Uint32Array(0);
  /** Two words for each row: the hash of each identifier after the first. A hash of 0 is none. */
  private otherKeys: Uint32Array[];
  private flags = new Uint8Array(0);
  /** Rows that need writing, as far as they fit, so that most batches are never fetched back. */
  private readonly kept = new Map<number, Rows>();
  private keptBytes = 0;
  /** The row that `words` and `flags` start at, in a scan that holds only a batch of another's. */
  private firstRow = 0;

  constructor(
    readonly set: ImportSet,
    readonly reader: RowReader,
  ) {
    this.otherKeys = reader.identifiers.slice(1).map(() => new Uint32Array(0));
  }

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
      flags[row] = entry < known.firstArchived ? UNCHANGED : UNCHANGED | ARCHIVED;
    }

    const hashes = [words, ...this.otherKeys].map(({ buffer }) => new BigUint64Array(buffer));
    const changed = rows.filter((row) => !this.isUnchanged(row));
    const hashKeys = (cells: Cell[], row: number): void => {
      for (let identifier = 0; identifier < reader.identifiers.length; identifier++) {
        const key = reader.keyOf(cells, identifier);
        if (key !== undefined) hashes[identifier]![identifier === 0 ? 2 * row + 1 : row] = hasher.h64(key);
      }
    };
    // A fingerprint holds only one key.
    const unknown = hashes.length > 1 ? rows : changed;
    reader.verbatim?.forEach(unknown, (cells, row) => {
      flags[row]! |= VERBATIM;
      hashKeys(cells, row);
    });
    let needsSurvey = false;
    unknown
      .filter((row) => !this.isVerbatim(row))
      .forEachReadable(reader.layout, (cells, row) => {
        // A row that is passed over is no other's duplicate.
        if (reader.skipOf(cells)) return;
        needsSurvey ||= !this.isUnchanged(row) && reader.needsSurvey(cells);
        hashKeys(cells, row);
      });
    const size = changed.bytes.length + 32 * changed.count;
    if (this.keptBytes + size <= KEPT_BYTES) {
      this.keptBytes += size;
      this.kept.set(batch, changed);
    }
    return !needsSurvey;
  }

  isUnchanged(row: number): boolean {
    return (this.flags[row - this.firstRow]! & UNCHANGED) !== 0;
  }

  isArchived(row: number): boolean {
    return (this.flags[row - this.firstRow]! & ARCHIVED) !== 0;
  }

  isVerbatim(row: number): boolean {
    return (this.flags[row - this.firstRow]! & VERBATIM) !== 0;
  }

  /** Where the rows' hashes of an identifier are. */
  keysOf(identifier: number): { words: Uint32Array; offset: number; stride: number } {
    return identifier === 0
      ? { words: this.words, offset: 2, stride: 4 }
      : { words: this.otherKeys[identifier - 1]!, offset: 0, stride: 2 };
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

  /** Sixteen bytes for each row, from its `hashOffset`. */
  hashBytes(): Buffer {
    return Buffer.from(this.words.buffer);
  }

  hashOffset(row: number): number {
    return 16 * (row - this.firstRow);
  }

  /** What it has found of one batch, for another worker to `adopt`. */
  extract(batch: number): Buffer {
    const [first, end] = this.set.rowRange(batch);
    return Buffer.concat([
      new Uint8Array(this.words.buffer, 16 * first, 16 * (end - first)),
      this.flags.subarray(first, end),
    ]);
  }

  adopt(batch: number, extracted: Buffer): void {
    const [first, end] = this.set.rowRange(batch);
    const { buffer } = new Uint8Array(extracted);
    this.firstRow = first;
    this.words = new Uint32Array(buffer, 0, 4 * (end - first));
    this.flags = new Uint8Array(buffer, 16 * (end - first));
  }

  forget(batch: number): void {
    this.kept.delete(batch);
  }

  private makeRoom(rows: number): void {
    if (rows <= this.flags.length) return;
    const capacity = Math.ceil(rows * 1.5);
    const grown = <Items extends Uint32Array | Uint8Array>(items: Items, larger: Items): Items => (
      larger.set(items),
      larger
    );
    this.words = grown(this.words, new Uint32Array(4 * capacity));
    this.flags = grown(this.flags, new Uint8Array(capacity));
    this.otherKeys = this.otherKeys.map((keys) => grown(keys, new Uint32Array(2 * capacity)));
  }
}
