import type { Queryable } from '#database';

/** The most small rows that one statement deletes. */
export const BATCH_ROWS = 5_000;

/** Deletes a bounded number of the rows whose `column` is one of `keys`. Whether there may be more. */
export async function deleteSome(
  tx: Queryable,
  table: string,
  column: string,
  keys: string[],
  limit = BATCH_ROWS,
): Promise<boolean> {
  const { count } = await tx.one<{ count: number }>(
    `with gone as (
       delete from catena.${table}
       where ctid = any(array(select ctid from catena.${table} where ${column} = any($1) limit ${limit})) returning 1)
     select count(*)::int from gone`,
    [keys],
  );
  return count === limit;
}
