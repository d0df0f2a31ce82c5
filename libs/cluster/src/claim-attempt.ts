import type { ThreadClass } from '#contracts';
import type { Database } from '#database';
import type { LogLabels } from '#telemetry';
import { PROPERTY_REVISION } from './live-properties.js';

export interface Claim {
  id: string;
  task: string;
  kind: string;
  thread: ThreadClass;
  runImport: string | null;
  queue: string;
  labels: LogLabels;
  payload: unknown;
  /** The last attempt died, on a queue with `restart: beginning`. */
  fromBeginning: boolean;
  /** Passing faults since the task last got further. */
  retries: number;
  /** So that an attempt sees every property that was set before it started. */
  propertyRevision: number;
}

/** Undefined where the job is stale: its attempt is taken, revoked or not yet due, or this node is counted dead. */
export function claimAttempt(database: Database, attempt: string, node: number): Promise<Claim | undefined> {
  return database.transaction('claim', async (tx) => {
    const [claim] = await tx.query<Claim>(
      `with living as (select id from catena.node where id = $2 and left_at is null for share)
       update catena.attempt a set node_id = living.id, started_at = clock_timestamp(), progressed_at = clock_timestamp()
       from catena.task t, living
       where a.id = $1 and a.node_id is null and a.outcome is null and a.due_at <= now() and t.id = a.task_id
       returning a.id, t.id as task, t.kind, t.thread, t.run_import as "runImport", t.queue, t.labels, t.payload,
         a.from_beginning as "fromBeginning", ${PROPERTY_REVISION} as "propertyRevision",
         (select count(*)::int from catena.attempt e
          where e.task_id = t.id and e.outcome = 'retried' and e.reached = a.reached) as retries`,
      [attempt, node],
    );
    return claim;
  });
}

/** Undoes this node's claim, if it made one. */
export async function giveBackClaim(database: Database, attempt: string, node: number): Promise<void> {
  // The claim's commit may still be on its way. Matching on the node would miss it; matching the row waits for it.
  await database.query(
    `update catena.attempt set node_id = nullif(node_id, $2), started_at = case when node_id <> $2 then started_at end
     where id = $1 and outcome is null`,
    [attempt, node],
  );
}
