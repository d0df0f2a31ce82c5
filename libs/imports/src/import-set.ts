import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress, constants } from 'node:zlib';
import type { Queryable, Transaction } from '#database';
import { type Layout, Rows, splitRows } from '#sources';

const CHUNK = { chunkSize: 1 << 20 };
const FASTEST = { ...CHUNK, params: { [constants.BROTLI_PARAM_QUALITY]: 0 } };

interface NewImportSet {
  runImport: string;
  table: string;
  keyless: boolean;
  file: string;
  layout: Layout;
  notes: string[];
}

/** A source's bytes as they were read, in compressed chunks that fix the batches' boundaries. */
export class ImportSet {
  private constructor(
    private readonly database: Queryable,
    readonly id: string,
    readonly file: string,
    readonly layout: Layout,
    /** The first row of each batch, and then the number of rows. */
    private readonly boundaries: number[],
  ) {}

  static async current(database: Queryable, runImport: string): Promise<ImportSet | undefined> {
    const [set] = await database.query<{ id: string; file: string; layout: Layout; boundaries: number[] }>(
      `select id, file, layout,
         array(select first_row from catena.import_chunk where import_set = s.id order by batch) || total_rows as boundaries
       from catena.import_set s where run_import = $1 and not discarded`,
      [runImport],
    );
    return set && new ImportSet(database, set.id, set.file, set.layout, set.boundaries);
  }

  static async create(database: Queryable, tx: Transaction, set: NewImportSet): Promise<ImportSet> {
    const { id } = await tx.one<{ id: string }>(
      `insert into catena.import_set (run_import, table_name, keyless, file, layout, notes)
       values ($1, $2, $3, $4, $5, $6) returning id`,
      [set.runImport, set.table, set.keyless, set.file, set.layout, set.notes],
    );
    return new ImportSet(database, id, set.file, set.layout, [0]);
  }

  get batches(): number[] {
    return this.boundaries.slice(1).map((_, batch) => batch);
  }

  get totalRows(): number {
    return this.boundaries.at(-1)!;
  }

  rowRange(batch: number): [first: number, end: number] {
    return [this.boundaries[batch]!, this.boundaries[batch + 1]!];
  }

  /** Adds a batch. It is compressed at once, and stored after `previous`, since a connection does one thing at a time. */
  async append(tx: Transaction, rows: Rows, firstLine: number, previous: Promise<void> | undefined): Promise<void> {
    const [batch, firstRow] = [this.boundaries.length - 1, this.totalRows];
    this.boundaries.push(firstRow + rows.count);
    const [bytes] = await Promise.all([promisify(brotliCompress)(rows.bytes, FASTEST), previous]);
    await tx.query('insert into catena.import_chunk values ($1, $2, $3, $4, $5)', [
      this.id,
      batch,
      firstRow,
      firstLine,
      bytes,
    ]);
  }

  async close(tx: Transaction, notes: string[]): Promise<void> {
    const sql = 'update catena.import_set set total_rows = $2, notes = notes || $3::text[] where id = $1';
    await tx.query(sql, [this.id, this.totalRows, notes]);
  }

  async recordSettled(tx: Transaction, settled: Record<string, string>): Promise<void> {
    await tx.query('update catena.import_set set layout = $2 where id = $1', [this.id, { ...this.layout, settled }]);
  }

  async rows(batch: number): Promise<Rows> {
    const chunk = await this.database.one<{ firstLine: number; bytes: Buffer }>(
      'select first_line as "firstLine", bytes from catena.import_chunk where import_set = $1 and batch = $2',
      [this.id, batch],
    );
    const bytes = await promisify(brotliDecompress)(chunk.bytes, CHUNK);
    const { file, layout } = this;
    const spans = splitRows(bytes, { file, delimiter: layout.delimiter, firstLine: chunk.firstLine, final: true });
    return Rows.numbered(bytes, spans, this.boundaries[batch]!);
  }

  /** Fetches each batch while the one before is being worked on. */
  async *allRows(): AsyncGenerator<[batch: number, rows: Rows]> {
    const { batches } = this;
    let next: Promise<Rows> | undefined;
    for (const batch of batches) {
      const rows = await (next ?? this.rows(batch));
      next = batch + 1 < batches.length ? this.rows(batch + 1) : undefined;
      next?.catch(() => {});
      yield [batch, rows];
    }
  }
}
