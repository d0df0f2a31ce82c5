import type { Queryable } from '#database';

export interface IdRange {
  after: string;
  upTo: string;
}

export const ALL_IDS: IdRange = {
  after: '00000000-0000-0000-0000-000000000000',
  upTo: 'ffffffff-ffff-ffff-ffff-ffffffffffff',
};

/** Batches being written at once, each on its own connection. */
export const LANES = 2;

/** The next ranges that each hold `size` of the records in `from`, a FROM and WHERE. The very last one is open-ended. */
export async function nextRanges(
  database: Queryable,
  from: string,
  after: string,
  size: number,
  count: number,
): Promise<IdRange[]> {
  const ranges: IdRange[] = [];
  while (ranges.length < count && after !== ALL_IDS.upTo) {
    const [last] = await database.query<{ id: string }>(
      `select sys_id as id from ${from} and sys_id > $1 order by sys_id offset $2 limit 1`,
      [after, size - 1],
    );
    ranges.push({ after, upTo: (after = last?.id ?? ALL_IDS.upTo) });
  }
  return ranges;
}
