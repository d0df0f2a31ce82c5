import type { Queryable } from '#database';

export type TallyName =
  | 'runs'
  | 'stalls'
  | 'rows'
  | 'attempts'
  | 'schedule_ticks_skipped'
  | 'imports'
  | 'import_seconds'
  | 'events'
  | 'archive_records';

export interface Tally {
  name: TallyName;
  labels: Record<string, string>;
  amount: number;
}

/** Counters live in the database because a dead process reports nothing. Appending, unlike updating, takes no lock. */
export async function addTallies(tx: Queryable, ...tallies: Tally[]): Promise<void> {
  await tx.query(
    'insert into catena.tally select * from json_populate_recordset(null::catena.tally, $1) where amount > 0',
    [JSON.stringify(tallies)],
  );
}

export function readTallies(database: Queryable): Promise<Tally[]> {
  return database.query<Tally>('select name, labels, sum(amount) as amount from catena.tally group by 1, 2');
}

/** Sums each counter's entries into one. */
export async function foldTallies(database: Queryable): Promise<void> {
  await database.query(
    `with folded as (
       delete from catena.tally
       where (select pg_try_advisory_xact_lock(hashtextextended('catena.tally', 0)))
         and (name, labels) in (select name, labels from catena.tally group by 1, 2 having count(*) > 1)
       returning *)
     insert into catena.tally select name, labels, sum(amount) from folded group by 1, 2`,
  );
}
