import type { Attempt, Ending } from '#cluster';
import type { ImportDefinition } from '#definitions';
import { isEmpty } from '#records';
import { BatchWriter } from './batch-writer.js';
import { findDuplicates, noDuplicates } from './duplicates.js';
import type { ImportPlan } from './import-plan.js';
import { BatchPreparer } from './prepare-batch.js';
import { readReceipts } from './receipts.js';
import type { Scan } from './scan.js';

/** Batches being written at once, each on its own connection. */
const WRITERS = 3;

/** Writes the batches that have no receipt yet. */
export async function transform(attempt: Attempt, plan: ImportPlan, scan: Scan): Promise<Ending> {
  const { set } = scan;
  const { definition, keyless, table, target } = plan;
  const [duplicates, receipts, allNew] = await Promise.all([
    keyless ? noDuplicates : findDuplicates(scan, definition.onDuplicate),
    readReceipts(attempt.database, set.id),
    keyless || isEmpty(attempt.database, table),
  ]);
  const writer = new BatchWriter(attempt, plan, scan, new BatchPreparer(plan, scan, duplicates), allNew);
  // A self reference may point to any row of the set, so such a set is written whole or not at all.
  const groups =
    target.selfReferences.length > 0 && set.totalRows > 0 ? [set.batches] : set.batches.map((batch) => [batch]);

  const limit = rejectLimit(definition, set.totalRows);
  let rejected = 0;
  let started = 0;
  // Rejections are summed in batch order, receipts included, so a restart does not move where an import stops.
  const writing: Promise<number>[] = [];
  for (const batches of groups) {
    if (writing.length === WRITERS) rejected += await writing.shift()!;
    if (rejected > limit || attempt.handOver.aborted) break;
    const receipt = receipts.get(batches[0]!);
    const written =
      receipt === undefined ? writer.write(batches).then((counts) => counts.rejected) : Promise.resolve(receipt);
    written.catch(() => {});
    writing.push(written);
    started++;
  }
  const stoppedEarly = rejected <= limit && started < groups.length;
  for (const count of await Promise.all(writing)) rejected += count;

  if (stoppedEarly) return { kind: 'hand-over' };
  if (rejected <= limit) return { kind: 'succeeded' };
  const { maxRejected } = definition;
  const allowed = 'count' in maxRejected ? maxRejected.count : `${maxRejected.percent}%`;
  return {
    kind: 'failed',
    message: `${set.file}: ${rejected} of ${set.totalRows} rows were rejected, which is past maxRejected (${allowed}). Rows already loaded stay.`,
  };
}

function rejectLimit({ maxRejected }: ImportDefinition, totalRows: number): number {
  return 'count' in maxRejected ? maxRejected.count : (totalRows * maxRejected.percent) / 100;
}
