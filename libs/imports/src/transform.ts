import type { Attempt, Ending } from '#cluster';
import { isEmpty } from '#records';
import { BatchWriter } from './batch-writer.js';
import { findDuplicates, noDuplicates } from './duplicates.js';
import { RowIdentification } from './identify-rows.js';
import type { ImportPlan } from './import-plan.js';
import { BatchPreparer } from './prepare-batch.js';
import { readReceipts } from './receipts.js';
import { removeAbsentRecords } from './remove-absent-records.js';
import { isPast, showLimit } from './row-limit.js';
import type { Scan } from './scan.js';

/** Batches being written at once, each on its own connection. */
const WRITERS = 3;

/** Writes the batches that have no receipt yet, and then removes what is absent. */
export async function transform(attempt: Attempt, plan: ImportPlan, scan: Scan, oneAtATime = false): Promise<Ending> {
  const { set } = scan;
  const { definition, keyless, target } = plan;
  const duplicates = keyless ? noDuplicates : await findDuplicates(scan, definition.onDuplicate);
  const identification = new RowIdentification(attempt, plan, scan, duplicates);
  const refusal = await identification.decide();
  if (refusal) return { kind: 'failed', message: refusal };
  const receipts = await readReceipts(attempt.database, set.id);
  const preparer = new BatchPreparer(attempt, plan, scan, duplicates, await identification.conflicts());
  const writer = new BatchWriter(attempt, plan, scan, preparer, keyless || (await isEmpty(attempt.database, target)));
  // A self reference may point to any row of the set, so such a set is written whole or not at all.
  const groups =
    target.selfReferences.length > 0 && set.totalRows > 0 ? [set.batches] : set.batches.map((batch) => [batch]);

  let rejected = 0;
  const tooMany = (): boolean => isPast(definition.maxRejected, rejected, set.totalRows);
  let started = 0;
  // Rejections are summed in batch order, receipts included, so a restart does not move where an import stops.
  const writing: Promise<number>[] = [];
  for (const batches of groups) {
    if (writing.length === WRITERS) rejected += await writing.shift()!;
    if (tooMany() || attempt.handOver.aborted) break;
    const receipt = receipts.get(batches[0]!);
    const written =
      receipt === undefined ? writer.write(batches).then((counts) => counts.rejected) : Promise.resolve(receipt);
    written.catch(() => {});
    writing.push(written);
    // Not by fewer writers, so that it stops at the same batch either way.
    if (oneAtATime) await written;
    started++;
  }
  const stoppedEarly = !tooMany() && started < groups.length;
  for (const count of await Promise.all(writing)) rejected += count;

  if (stoppedEarly) return { kind: 'hand-over' };
  if (!tooMany())
    return (await removeAbsentRecords(attempt, plan, set)) ? { kind: 'succeeded' } : { kind: 'hand-over' };
  return {
    kind: 'failed',
    message: `${set.file}: ${rejected} of ${set.totalRows} rows were rejected, which is past maxRejected (${showLimit(definition.maxRejected)}). Rows already loaded stay.`,
  };
}
