import type { Attempt } from '#cluster';
import { storableText } from '#database';
import type { ImportDefinition } from '#definitions';
import { type Layout, notesOnLastRow, readCsv, type Rows, SourceError } from '#sources';
import type { ImportPlan } from './import-plan.js';
import { ImportSet } from './import-set.js';
import type { KnownRows } from './known-rows.js';
import { wantedColumns } from './match-columns.js';
import { Scan } from './scan.js';

const CHUNKS_IN_FLIGHT = 8;
/** How far reading may run ahead while PostgreSQL gathers the table's fingerprints. */
const BATCHES_READ_AHEAD = 24;
const MAX_ROWS = 50_000_000;

export interface Loaded {
  set: ImportSet;
  plan: ImportPlan;
  /** Undefined where the set is still to be scanned. */
  scan: Scan | undefined;
}

/**
 * Reads the source to its end and stores it in one transaction, so a load that breaks off leaves nothing.
 * It scans the rows on the way. Undefined where the node is stopping.
 */
export async function loadImportSet(
  attempt: Attempt,
  definition: ImportDefinition,
  bytes: AsyncIterable<Buffer>,
  planFor: (layout: Layout) => ImportPlan,
  notes: string[],
): Promise<Loaded | undefined> {
  const { source, table, batchSize } = definition;
  const { layout, batches } = await readCsv(bytes, source, wantedColumns(definition), batchSize);
  const plan = planFor(layout);
  const reader = plan.reader();
  let known: KnownRows | undefined;
  const knowing = plan.knownRows(attempt.database, reader).then((rows) => (known = rows));
  knowing.catch(() => {});

  const tx = await attempt.begin();
  const set = await ImportSet.create(attempt.database, tx, {
    runImport: attempt.claim.runImport!,
    table,
    keyless: plan.keyless,
    file: source.file,
    layout,
    notes: [...notes, ...plan.columns.notes].map(storableText),
  });
  let scan: Scan | undefined = new Scan(set, reader);
  const storing: Promise<void>[] = [];
  const hashed: [batch: number, rows: Rows][] = [];
  const compareHashed = (table: KnownRows): void => {
    for (const [batch, rows] of hashed.splice(0)) if (!scan?.compare(batch, rows, table)) scan = undefined;
  };
  let batch = 0;
  let lastNotes: string[] = [];
  for await (const { rows, firstLine } of batches) {
    if (attempt.handOver.aborted) return undefined;
    const stored = set.append(tx, rows, firstLine, storing.at(-1));
    stored.catch(() => {});
    if (storing.push(stored) > CHUNKS_IN_FLIGHT) await storing.shift();
    if (set.totalRows > MAX_ROWS) {
      throw new SourceError(
        `${source.file}: it has more than ${MAX_ROWS.toLocaleString('en')} rows, the limit for one import. Split it.`,
      );
    }
    lastNotes = notesOnLastRow(rows);
    scan?.hash(rows);
    hashed.push([batch++, rows]);
    if (known || hashed.length === BATCHES_READ_AHEAD) compareHashed(await knowing);
    attempt.reportProgress();
  }
  compareHashed(await knowing);
  await storing.at(-1);
  await set.close(tx, lastNotes);
  await attempt.commit(tx, 'import-set', 1);
  return { set, plan, scan };
}
