import type { Attempt } from '#cluster';
import type { Bundle } from '#definitions';
import { takeBackBatch, type WrittenBatch } from '#records';

export interface Leftovers {
  importSets: string[];
  records: number;
}

/** Takes back this import's discarded sets, a batch to a transaction, and reports what had to stay. */
export async function takeBackImportSets(attempt: Attempt, bundle: Bundle): Promise<Leftovers> {
  const batches = await attempt.database.query<WrittenBatch & { table: string; written: number; left: number | null }>(
    `select s.id as "importSet", s.table_name as table, batch, written_in as "writtenIn", first_id as "firstId",
       last_id as "lastId", inserted + updated as written, left_in_place as left
     from catena.import_set s join catena.receipt on import_set = s.id
     where s.run_import = $1 and s.take_back and inserted + updated > 0 order by s.id desc, batch desc`,
    [attempt.claim.runImport],
  );
  for (const batch of batches) {
    const table = bundle.tables.get(batch.table);
    if (!table) continue;
    batch.left ??= await attempt.transaction('take-back', 0, async (tx) => {
      const left = batch.written - (await takeBackBatch(tx, table, batch));
      const receipt = [batch.importSet, batch.batch, left];
      await tx.query('update catena.receipt set left_in_place = $3 where import_set = $1 and batch = $2', receipt);
      return left;
    });
  }
  const incomplete = batches.filter(({ left }) => left);
  return {
    importSets: [...new Set(incomplete.map(({ importSet }) => importSet))],
    records: incomplete.reduce((sum, { left }) => sum + left!, 0),
  };
}
