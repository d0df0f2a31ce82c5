import type { Attempt } from '#cluster';
import type { ImportPlan } from './import-plan.js';
import type { ImportSet } from './import-set.js';
import type { RowReader } from './row-reader.js';
import { Scan } from './scan.js';
import { surveyColumns } from './survey-columns.js';

/** Scans a stored import set, surveying its columns first if any value calls for that. */
export async function scanImportSet(attempt: Attempt, set: ImportSet, plan: ImportPlan): Promise<Scan> {
  const onBatch = (): void => {
    attempt.signal.throwIfAborted();
    attempt.reportProgress();
  };

  async function scanWith(reader: RowReader): Promise<Scan | undefined> {
    const scan = new Scan(set, reader);
    const known = await plan.knownRows(attempt, reader);
    for await (const [batch, rows] of set.allRows()) {
      if (!scan.compare(batch, rows, known)) return undefined;
      onBatch();
    }
    return scan.end(known);
  }

  const plain = plan.reader();
  const scan = await scanWith(plain);
  if (scan) return scan;
  const conventions = await surveyColumns(set, plain, onBatch);
  const settled = plain.slots.flatMap(({ columns: [column] }, slot) =>
    conventions?.[slot] && column !== undefined ? [[set.layout.columns[column]!, conventions[slot]] as const] : [],
  );
  if (settled.length > 0)
    await attempt.transaction('import-set', 0, (tx) => set.recordSettled(tx, Object.fromEntries(settled)));
  return (await scanWith(plan.reader(conventions)))!;
}
