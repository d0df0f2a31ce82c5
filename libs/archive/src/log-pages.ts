import type { Queryable } from '#database';
import { ALL_IDS } from './id-ranges.js';

/** A place among a table's entries in the log. The id keeps batches bounded where a million share one time. */
export interface LogPlace {
  /** As text, since a Date would drop the microseconds. */
  time: string;
  id: string;
}

export const LOG_START: LogPlace = { time: '-infinity', id: ALL_IDS.after };
export const LOG_END: LogPlace = { time: 'infinity', id: ALL_IDS.upTo };

/** One batch of a table's entries, in order of archive time. */
export interface LogPage {
  /** A condition on catena.archive_log. */
  sql: string;
  params: [string, string, string, string, string];
  end: LogPlace;
}

export async function nextLogPage(database: Queryable, table: string, after: LogPlace, size: number): Promise<LogPage> {
  const [end = LOG_END] = await database.query<LogPlace>(
    `select archived_at::text as time, record_id as id from catena.archive_log
     where table_name = $1 and (archived_at, record_id) > ($2, $3) order by archived_at, record_id offset $4 limit 1`,
    [table, after.time, after.id, size - 1],
  );
  return {
    sql: `table_name = $1 and (archived_at, record_id) > ($2, $3) and (archived_at, record_id) <= ($4, $5)`,
    params: [table, after.time, after.id, end.time, end.id],
    end,
  };
}
