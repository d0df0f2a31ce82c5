import type { Queryable } from '#database';
import { IS_OVER } from './prune-runs.js';

/** One file, whole, so that nobody reads a part of it. An upload has a day for its run to start, however short `retain` is. */
export async function pruneStoredFile(tx: Queryable, cutoff: Date): Promise<boolean> {
  const gone = await tx.query(
    `delete from catena.stored_file where id = (
       select id from catena.stored_file f
       where created_at < $1 and (run_id is not null or created_at < now() - interval '1 day')
         and not exists (select from catena.run r where r.id = f.run_id and not ${IS_OVER})
         and not exists (select from catena.run_import i join catena.run r on r.id = i.run_id
                         where i.upload = f.id and not ${IS_OVER})
       order by id limit 1 for update skip locked) returning 1`,
    [cutoff],
  );
  return gone.length > 0;
}
