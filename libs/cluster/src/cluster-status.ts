import type { NodeView, QueueStatus } from '#contracts';
import type { Queryable } from '#database';
import { CALLBACKS_QUEUE } from '#definitions';

export function readNodes(database: Queryable): Promise<NodeView[]> {
  return database.query<NodeView>(
    `select id, name, role, pid, to_json(joined_at) as "joinedAt",
       (select count(*)::int from catena.attempt where outcome is null and node_id = node.id) as running
     from catena.node where left_at is null order by role, name, id`,
  );
}

export function readQueues(database: Queryable): Promise<QueueStatus[]> {
  return database.query<QueueStatus>(
    `select q.name, q.thread,
       count(a.id) filter (where a.node_id is null)::int as queued,
       count(a.node_id)::int as running,
       greatest(extract(epoch from now() - min(a.due_at) filter (where a.node_id is null)), 0)::float8
         as "oldestQueuedSeconds"
     from (select name, thread from catena.queue union all values ($1, 'scheduler')) q
     left join (catena.attempt a join catena.task t on t.id = a.task_id) on t.queue = q.name and a.outcome is null
     group by 1, 2 order by 1`,
    [CALLBACKS_QUEUE],
  );
}
