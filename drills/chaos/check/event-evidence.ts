import type { Rig } from '../rig/rig.js';
import { readJournal } from '../rig/workspace.js';
import type { Scenario } from '../scenarios.js';
import type { Deferred, RoundEvent } from './event-invariants.js';

interface StoredEvent extends Pick<RoundEvent, 'id' | 'label' | 'state' | 'error'> {
  queue: string;
  /** Until its batch has ended, a crash of PostgreSQL may still undo even a processed event. */
  underWay: boolean;
  /** It ended in `error` because it was abandoned or held, which is the only way that a scenario's event may. */
  lostItsNode: boolean;
}

/** A scenario's events have names that start with its own, and their run in `parm2`. */
export function readEvents(rig: Rig, chain: string, run: string): Promise<StoredEvent[]> {
  return rig.query<StoredEvent>(
    `select e.id, e.parm1 as label, e.queue, e.state, e.error,
       e.state = 'ready' or exists (select from catena.attempt where task_id = e.task_id and outcome is null) as "underWay",
       e.state = 'error' and exists (select from catena.attempt where task_id = e.task_id and outcome in ('abandoned', 'held'))
         as "lostItsNode"
     from catena.event e where e.parm2 = $2 and starts_with(e.name, $1 || '.') order by e.due_at, e.id`,
    [chain, run],
  );
}

/** `requests` holds the event of each request to reprocess. */
export async function readDeferred(rig: Rig, scenario: Scenario, run: string, requests: string[]): Promise<Deferred> {
  const chain = scenario.chain.name;
  const effects = async (table: string): Promise<string[]> =>
    scenario.tables.some(({ name }) => name === table)
      ? (await rig.query<{ effect: string }>(`select effect from ${table} order by sys_id`)).map(({ effect }) => effect)
      : [];
  const journal = await readJournal(rig.workspace);
  const events = (await readEvents(rig, chain, run)).map((event): RoundEvent => {
    const { sequential, thread } = rig.workspace.bundle.queues.get(event.queue)!;
    return {
      ...event,
      sequence: sequential ? event.queue : null,
      entries: thread === 'user' ? journal.filter((line) => line === `event ${event.id}`).length : null,
      reprocessed: requests.filter((id) => id === event.id).length,
    };
  });
  const openWaits = await rig.query(
    `select from catena.wait w join catena.run_import i on i.id = w.run_import where i.run_id = $1
     union all
     select from catena.callback_token t join catena.run_import i on i.id = t.run_import
     join catena.attempt a on a.id = t.attempt_id where i.run_id = $1 and a.outcome = 'succeeded' and t.used_at is null`,
    [run],
  );
  const [promised, kept] = [await effects(`${chain}_promise`), await effects(`${chain}_effect`)];
  return { events, promised, kept, openWaits: openWaits.length };
}
