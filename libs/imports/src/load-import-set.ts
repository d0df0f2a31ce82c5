import type { Attempt } from '#cluster';
import { storableText } from '#database';
import type { ImportDefinition, TableDefinition } from '#definitions';
import { type Feed, type Layout, openFeed, type Rows, SourceError } from '#sources';
import type { ImportPlan } from './import-plan.js';
import { ImportSet } from './import-set.js';
import type { KnownRows } from './known-rows.js';
import { checkDocuments, checkHeader, wantedColumns } from './match-columns.js';
import type { OpenSource } from './open-source.js';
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

interface Loading {
  definition: ImportDefinition;
  table: TableDefinition;
  planFor: (layout: Layout) => ImportPlan;
  notes: string[];
}

/**
 * Reads the source to its end and stores it in one transaction, so a load that breaks off leaves nothing.
 * It scans the rows on the way. Undefined where the node is stopping.
 */
export async function loadImportSet(
  attempt: Attempt,
  source: OpenSource,
  loading: Loading,
): Promise<Loaded | undefined> {
  const { definition, table } = loading;
  const feed = await openFeed(source.parts, source.reading, {
    wanted: wantedColumns(definition),
    batchSize: definition.batchSize,
    checkHeader: (part, header) => checkHeader(definition, table, part, header),
  });
  try {
    return await storeFeed(attempt, source, feed, loading);
  } finally {
    await feed.close();
  }
}

async function storeFeed(
  attempt: Attempt,
  source: OpenSource,
  feed: Feed,
  { definition, table, planFor, notes }: Loading,
): Promise<Loaded | undefined> {
  const { layout, batches } = feed;
  const { incremental } = source;
  const plan = planFor(layout);
  const reader = plan.reader();
  let known: KnownRows | undefined;
  const knowing = plan.knownRows(attempt.database, reader).then((rows) => (known = rows));
  knowing.catch(() => {});

  const tx = await attempt.begin();
  const set = await ImportSet.create(attempt.database, tx, {
    runImport: attempt.claim.runImport!,
    table: table.name,
    keyless: plan.keyless,
    file: source.name,
    layout,
    incremental: incremental?.since !== undefined,
  });
  let scan: Scan | undefined = new Scan(set, reader);
  const storing: Promise<void>[] = [];
  const hashed: [batch: number, rows: Rows][] = [];
  const compareHashed = (table: KnownRows): void => {
    for (const [batch, rows] of hashed.splice(0)) if (!scan?.compare(batch, rows, table)) scan = undefined;
  };
  let batch = 0;
  for await (const { rows, firstLine } of batches) {
    if (attempt.handOver.aborted) return undefined;
    const stored = set.append(tx, rows, firstLine, storing.at(-1));
    stored.catch(() => {});
    if (storing.push(stored) > CHUNKS_IN_FLIGHT) await storing.shift();
    if (set.totalRows > MAX_ROWS) {
      throw new SourceError(
        `${source.name}: it has more than ${MAX_ROWS.toLocaleString('en')} rows, the limit for one import. Split it.`,
      );
    }
    incremental?.see(rows, layout);
    scan?.hash(rows);
    hashed.push([batch++, rows]);
    if (known || hashed.length === BATCHES_READ_AHEAD) compareHashed(await knowing);
    attempt.reportProgress();
  }
  compareHashed(await knowing);
  await storing.at(-1);

  const { parts, documentColumns, seenColumns, ...summary } = feed.summary();
  const onDocuments = documentColumns
    ? checkDocuments(definition, table, source.name, documentColumns, incremental?.since !== undefined)
    : [];
  // A self reference makes an import one transaction, which is not worth it for a column that no row has.
  const lacksSelfReference = plan.target.selfReferences.some(
    (mapping) => !seenColumns.includes(layout.columns[reader.slots[reader.firstSlot.get(mapping)!]!.column]!),
  );
  const narrowed = layout.columns.map((name) => (seenColumns.includes(name) ? name : ''));
  const replan = lacksSelfReference && set.totalRows > 0 && incremental?.since === undefined;
  await set.close(tx, {
    layout: replan ? { ...layout, columns: narrowed } : layout,
    parts,
    notes: [...notes, ...summary.notes, ...onDocuments].map((note) => storableText(source.scrub(note))),
    mark: incremental?.end(parts.length),
  });
  await attempt.commit(tx, 'import-set', 1);
  return replan ? { set, plan: planFor(set.layout), scan: undefined } : { set, plan, scan };
}
