import type { Queryable } from '#database';
import { CALLBACKS_QUEUE } from '#definitions';
import { BATCH_ROWS, deleteSome } from './delete-some.js';

const TASKS_AT_ONCE = 200;
/** As many as the list of archive rules shows. */
const JOBS_LISTED = 5;

interface OldTask {
  id: string;
  /** Made since the cutoff, as is every task after it. */
  young: boolean;
  /** How many events it carried; null where it must stay. */
  events: number | null;
}

/**
 * Walks the tasks that belong to no run, oldest first. Processed events go with the task that carried them:
 * an index on their state would slow every action, and a walk over events would pass all those that wait.
 */
export class TaskSweep {
  /** Before it lie only tasks that must stay. */
  private after = '0';

  /** One batch. Whether there may be more. */
  async prune(tx: Queryable, cutoff: Date): Promise<boolean> {
    const found = await this.next(tx, cutoff);
    const tasks: string[] = [];
    let [events, passed] = [0, 0];
    for (const task of found) {
      if (task.young || events >= BATCH_ROWS) break;
      passed++;
      if (task.events === null) continue;
      tasks.push(task.id);
      events += task.events;
    }
    if (tasks.length > 0 && !(await deleteTasks(tx, tasks))) return true;
    const more = passed === TASKS_AT_ONCE || found[passed]?.young === false;
    this.after = more ? found[passed - 1]!.id : '0';
    return more;
  }

  private next(tx: Queryable, cutoff: Date): Promise<OldTask[]> {
    return tx.query<OldTask>(
      `select t.id, a.made_at >= $2 as young,
         case when a.over and (t.queue = $3 or not t.labels ? 'run')
           and not exists (select from catena.reference_migration where task_id = t.id)
           and not exists (select from catena.archive_job j where j.id = t.id and not exists (
             select from catena.archive_job where rule = j.rule and id > j.id offset ${JOBS_LISTED - 1}))
           -- A callback that has yet to run reads the task that it reports on.
           and t.id::text <> all(array(
             select c.payload ->> 'task' from catena.attempt o join catena.task c on c.id = o.task_id
             where o.outcome is null and c.queue = $3))
         then case when t.kind = 'events' then json_array_length(t.payload -> 'events') else 0 end end as events
       from (select * from catena.task where run_import is null and id > $1 order by id limit ${TASKS_AT_ONCE}) t, lateral (
         select min(due_at) as made_at, bool_and(outcome is not null and ended_at < $2) as over
         from catena.attempt where task_id = t.id) a
       order by t.id`,
      [this.after, cutoff, CALLBACKS_QUEUE],
    );
  }
}

/** False where they must wait for another batch. */
async function deleteTasks(tx: Queryable, tasks: string[]): Promise<boolean> {
  if (await deleteSome(tx, 'restore_conflict', 'job', tasks)) return false;
  await tx.query(
    `delete from catena.event where state = 'processed' and task_id = any($1) and id = any(array(
       select json_array_elements_text(payload -> 'events')::bigint from catena.task where id = any($1) and kind = 'events'))`,
    [tasks],
  );
  for (const rows of ['archive_count where job', 'archive_job where id', 'attempt where task_id', 'task where id']) {
    await tx.query(`delete from catena.${rows} = any($1)`, [tasks]);
  }
  return true;
}
