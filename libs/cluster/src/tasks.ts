import { Injectable } from '@nestjs/common';
import type { AttemptOutcome, Phase } from '#contracts';
import { storableText, type Transaction } from '#database';
import { CALLBACKS_QUEUE } from '#definitions';
import { addTallies, type LogLabels } from '#telemetry';
import { type AttemptJob, Delivery } from './delivery.js';
import { notify } from './node-lease.js';
import type { RestartRules } from './thread-class.js';

export interface NewTask {
  kind: string;
  queue: RestartRules & { name: string };
  /** The kind of task that hears how this one ends. Of a success, only an import is told. */
  callback?: string;
  runImport?: string;
  phase?: Phase;
  labels: LogLabels;
  payload: object;
}

/** The payload of a completion callback. */
export interface Callback {
  task: string;
  runImport: string | null;
  outcome: AttemptOutcome;
  message?: string | undefined;
  result?: object | undefined;
}

export interface AttemptEnd extends Pick<Callback, 'outcome' | 'message' | 'result'> {
  /** Queues a new attempt. Without it, the task is over. */
  again?: { delayMs?: number; fromBeginning?: boolean };
}

interface EndedAttempt {
  task: string;
  queue: string;
  thread: string;
  runImport: string | null;
  callback: string | null;
  labels: LogLabels;
  claimed: boolean;
}

const callbacks: NewTask['queue'] = {
  name: CALLBACKS_QUEUE,
  thread: 'scheduler',
  restart: 'checkpoint',
  maxRestarts: null,
};

/** Every task is made, and every attempt ended, here. */
@Injectable()
export class Tasks {
  constructor(private readonly delivery: Delivery) {}

  async enqueue(tx: Transaction, task: NewTask): Promise<string> {
    const { kind, queue, callback, runImport, phase, labels, payload } = task;
    const job = await tx.one<AttemptJob>(
      `with task as (
         insert into catena.task (kind, queue, thread, restart, max_restarts, run_import, labels, payload, callback)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $10) returning id)
       insert into catena.attempt (task_id, phase) select id, $9 from task returning task_id as task, id as attempt`,
      [kind, queue.name, queue.thread, queue.restart, queue.maxRestarts, runImport, labels, payload, phase, callback],
    );
    tx.afterCommit(() => this.delivery.send(queue.name, job));
    return job.task;
  }

  /** False where the attempt had already ended; the caller must then commit none of its work. */
  async endAttempt(tx: Transaction, attempt: string, end: AttemptEnd): Promise<boolean> {
    const { outcome, result, again } = end;
    const message = end.message && storableText(end.message);
    const [ended] = await tx.query<EndedAttempt>(
      `update catena.attempt a set outcome = $2, message = $3, ended_at = clock_timestamp(), progressed_at = clock_timestamp()
       from catena.task t where a.id = $1 and a.outcome is null and t.id = a.task_id
       returning t.id as task, t.queue, t.thread, t.run_import as "runImport", t.callback, t.labels, a.node_id is not null as claimed`,
      [attempt, outcome, message],
    );
    if (!ended) return false;
    const { task, queue, thread, runImport, callback, labels } = ended;
    if (ended.claimed && queue !== CALLBACKS_QUEUE) {
      await addTallies(tx, { name: 'attempts', labels: { queue, thread, outcome }, amount: 1 });
    }
    if (again) {
      await this.queueAgain(tx, attempt, queue, again);
    } else if (callback !== null && outcome !== 'cancelled' && (outcome !== 'succeeded' || runImport !== null)) {
      const payload: Callback = { task, runImport, outcome, message, result };
      await this.enqueue(tx, { kind: callback, queue: callbacks, labels, payload });
    }
    return true;
  }

  /** False once the task's callback is all that is left of it. While this holds the lock, that cannot change. */
  async isOpen(tx: Transaction, task: string): Promise<boolean> {
    return (
      (await tx.query('select from catena.attempt where task_id = $1 and outcome is null for no key update', [task]))
        .length > 0
    );
  }

  /** Ends the task for good: nothing more of it commits, and its node stops it. */
  async revoke(tx: Transaction, task: string): Promise<void> {
    // Recovery may replace the attempt meanwhile, so look until none is open.
    for (;;) {
      const [open] = await tx.query<{ id: string }>(
        'select id from catena.attempt where task_id = $1 and outcome is null',
        [task],
      );
      if (!open) return;
      await this.endAttempt(tx, open.id, { outcome: 'cancelled' });
      await notify(tx, 'revoked', open.id);
    }
  }

  private async queueAgain(
    tx: Transaction,
    ended: string,
    queue: string,
    { delayMs = 0, fromBeginning = false }: NonNullable<AttemptEnd['again']>,
  ): Promise<void> {
    const job = await tx.one<AttemptJob>(
      `insert into catena.attempt (task_id, phase, due_at, from_beginning, reached)
       select task_id, phase, now() + $2 * interval '1 ms', $3, case when $3 then 0 else reached end
       from catena.attempt where id = $1 returning task_id as task, id as attempt`,
      [ended, delayMs, fromBeginning],
    );
    // A delayed attempt is sent by the redelivery loop, so Redis never holds the only timer.
    if (delayMs === 0) tx.afterCommit(() => this.delivery.send(queue, job));
  }
}
