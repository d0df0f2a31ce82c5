import { Injectable } from '@nestjs/common';
import { notify, Versions } from '#cluster';
import { CatenaError, type EventState, type EventView, type Page } from '#contracts';
import { Database } from '#database';
import { addTallies } from '#telemetry';
import { queueEvent } from './queue-event.js';

const VIEW = `id, name, queue, state, record, parm1, parm2, payload, later ->> 'name' as later, done, failures, error,
  to_json(created_at) as "createdAt", to_json(due_at) as "dueAt", to_json(ended_at) as "endedAt"`;

export interface EventFilter {
  name?: string | undefined;
  state?: EventState | undefined;
  cursor?: string | undefined;
  limit: number;
}

/** What people do with events. */
@Injectable()
export class EventControl {
  constructor(
    private readonly database: Database,
    private readonly versions: Versions,
  ) {}

  async queue(name: string, options: unknown): Promise<EventView> {
    const { bundle } = await this.versions.required(this.database);
    return this.show(await this.database.transaction('queue-event', (tx) => queueEvent(tx, bundle, name, options)));
  }

  async show(id: string): Promise<EventView> {
    const [event] = await this.database.query<EventView>(`select ${VIEW} from catena.event where id = $1`, [id]);
    if (!event) throw new CatenaError('not_found', `There is no event ${id}.`);
    return event;
  }

  async list({ name, state, cursor, limit }: EventFilter): Promise<Page<EventView>> {
    const items = await this.database.query<EventView>(
      `select ${VIEW} from catena.event
       where ($1::text is null or name = $1) and ($2::text is null or state = $2) and ($3::bigint is null or id < $3)
         ${state === 'error' ? 'and error is not null' : ''}
       order by id desc limit $4`,
      [name, state, cursor, limit],
    );
    return { items, next: items.length === limit ? items.at(-1)!.id : null };
  }

  async cancel(id: string): Promise<EventView> {
    const cancelled = await this.database.transaction('cancel-event', async (tx) => {
      const [event] = await tx.query<EventView>(
        `update catena.event set state = 'cancelled', undispatched = false, ended_at = now()
         where id = $1 and undispatched returning ${VIEW}`,
        [id],
      );
      if (event)
        await addTallies(tx, { name: 'events', labels: { event: event.name, outcome: 'cancelled' }, amount: 1 });
      return event;
    });
    if (cancelled) return cancelled;
    const { state } = await this.show(id);
    const standing = state === 'ready' ? 'has fallen due and been handed to the workers' : `is in the state ${state}`;
    throw new CatenaError('conflict', `Event ${id} cannot be cancelled: it ${standing}.`);
  }

  /** A processed event runs all of its actions again; any other, those that have not committed. */
  async reprocess(id: string): Promise<EventView> {
    const [event] = await this.database.query<EventView>(
      `update catena.event set state = 'ready', undispatched = true, task_id = null, due_at = now(), ended_at = null,
         failures = 0, error = null, done = case when state = 'processed' then '{}' else done end
       where id = $1 and state <> 'ready' returning ${VIEW}`,
      [id],
    );
    if (!event) throw new CatenaError('conflict', `Event ${(await this.show(id)).id} is still to be processed.`);
    await notify(this.database, 'due');
    return event;
  }
}
