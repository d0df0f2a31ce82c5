import type { Queryable } from '#database';
import type { Bundle } from '#definitions';
import type { Scrape } from '#telemetry';

const MAX_COUNTED = 100_000;

export async function addEventMetrics(scrape: Scrape, database: Queryable, bundle: Bundle | undefined): Promise<void> {
  const queues = await database.query<{ queue: string; due: number; lag: number }>(
    `select q.name as queue, (waiting.count + batches.count)::int as due,
       greatest(extract(epoch from now() - least(waiting.since, batches.since)), 0)::float8 as lag
     from catena.queue q,
     lateral (select count(*), min(due_at) as since from (
       select due_at from catena.event where undispatched and queue = q.name and due_at <= now()
       order by due_at limit ${MAX_COUNTED}) due) waiting,
     lateral (select count(*), min(e.due_at) as since
       from catena.attempt a join catena.task t on t.id = a.task_id, json_array_elements_text(t.payload -> 'events') taken (id)
       join catena.event e on e.id = taken.id::bigint
       where a.outcome is null and t.kind = 'events' and t.queue = q.name and e.task_id = t.id and e.state = 'ready') batches`,
  );
  scrape.gauge(
    'event_lag_seconds',
    'How long the oldest due event has been waiting or running',
    ['queue'],
    queues.map(({ queue, lag }) => [{ queue }, lag]),
  );
  scrape.gauge(
    'events_due',
    `Events that are due and unfinished, counted up to about ${MAX_COUNTED}`,
    ['queue'],
    queues.map(({ queue, due }) => [{ queue }, due]),
  );
  const events = [...(bundle?.events.keys() ?? [])].map((event) => ({ event }));
  scrape.counter('events', 'Events that have ended', events, { outcome: ['processed', 'error', 'cancelled'] });
}
