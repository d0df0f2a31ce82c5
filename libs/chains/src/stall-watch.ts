import { Injectable } from '@nestjs/common';
import { eachApart } from '#cluster';
import type { StallReason } from '#contracts';
import { Database, type Queryable } from '#database';
import { formatDuration } from '#definitions';
import { Runs } from './runs.js';

interface Change {
  run: string;
  name: string;
  queue: string;
  stallAfterMs: number;
  /** Null where the work has gone on. */
  reason: Extract<StallReason, 'no_progress' | 'no_worker'> | null;
}

/** Stalls imports that have been quiet for `stallAfter`, and clears the stall when their work goes on. */
@Injectable()
export class StallWatch {
  constructor(
    private readonly database: Database,
    private readonly runs: Runs,
  ) {}

  async watch(): Promise<void> {
    const runs = new Set((await findChanges(this.database, null)).map(({ run }) => run));
    await eachApart(runs, (id) =>
      this.database.transaction('stall', (tx) =>
        this.runs.change(tx, id, async (run) => {
          // Again, now that nothing else can change the run.
          const changes = await findChanges(tx, id);
          for (const change of changes) {
            const runImport = run.imports.get(change.name)!;
            await (change.reason ? run.stall(runImport, change.reason, describe(change)) : run.clearStall(runImport));
          }
          if (changes.length > 0) await run.advance();
        }),
      ),
    );
  }
}

function findChanges(database: Queryable, run: string | null): Promise<Change[]> {
  return database.query<Change>(
    `select i.run_id as run, i.name, t.queue, i.stall_after_ms as "stallAfterMs", latest.reason
     from catena.run_import i
     join catena.run r on r.id = i.run_id and r.state in ('running', 'stalled')
     join catena.task t on t.id = i.task_id,
     lateral (
       select case when extract(epoch from clock_timestamp() - greatest(a.progressed_at, a.due_at)) * 1000 < i.stall_after_ms then null
                   when a.node_id is null then 'no_worker' else 'no_progress' end as reason
       from catena.attempt a where a.task_id = t.id order by a.id desc limit 1) latest
     where (i.state = 'running' or i.reason in ('no_progress', 'no_worker'))
       and latest.reason is distinct from i.reason and ($1::bigint is null or i.run_id = $1)`,
    [run],
  );
}

function describe({ reason, queue, stallAfterMs }: Change): string {
  const time = formatDuration(stallAfterMs);
  return reason === 'no_worker'
    ? `No worker has taken it from the queue ${queue} for ${time}.`
    : `It has made no progress for ${time}.`;
}
