import { isRefusedData, type Transaction } from '#database';
import { Rejection, shown } from './rejection.js';

/** Splits records (lines for the stage) that PostgreSQL refuses until the guilty ones are found. The caller rolls the transaction back. */
export async function findRefused(
  tx: Transaction,
  records: string[],
  write: (records: string[]) => Promise<unknown>,
  refused: Map<number, Rejection>,
): Promise<void> {
  if (records.length === 0) return;
  await tx.query('savepoint part');
  try {
    await write(records);
    // What passes stays, since a later record may be refused only because of it.
    await tx.query('release part');
  } catch (error) {
    if (!isRefusedData(error)) throw error;
    await tx.query('rollback to part; release part');
    if (records.length === 1) {
      const detail = error.detail && !error.detail.startsWith('Failing row') ? ` ${shown(error.detail)}` : '';
      const message = `PostgreSQL refused it: ${shown(error.message)}.${detail}`;
      refused.set(Number.parseInt(records[0]!), new Rejection('refused_by_database', message, error.column));
      return;
    }
    const half = records.length >> 1;
    await findRefused(tx, records.slice(0, half), write, refused);
    await findRefused(tx, records.slice(half), write, refused);
  }
}
