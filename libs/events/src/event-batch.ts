import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type Attempt, backOffMs, type Ending, type Version, Versions } from '#cluster';
import { SharedHosts } from '#scripts';
import { RunLog, RunLogWriter } from '#telemetry';
import type { BatchPayload } from './dispatch-events.js';
import { recordFailure, releaseEvents, tallyBatch } from './end-events.js';
import { ActionRunner, type TakenEvent } from './run-actions.js';

// Past either of these, the events that have not started go to other slots.
const SLOW_EVENT_MS = 250;
const SLOW_BATCH_MS = 2_000;

/** What a worker does with a batch of events. */
@Injectable()
export class EventBatches {
  private readonly hosts: SharedHosts;

  constructor(
    private readonly versions: Versions,
    runLog: RunLogWriter,
  ) {
    this.hosts = new SharedHosts(new RunLog(runLog, {}));
  }

  async run(attempt: Attempt): Promise<Ending> {
    const { database, claim } = attempt;
    const { events: ids } = claim.payload as BatchPayload;
    const events = await database.query<TakenEvent>(
      `select id, name, record, parm1, parm2, payload, later, alone, done, failures from catena.event
       where id = any($2) and task_id = $1 and state = 'ready' order by due_at, id`,
      [claim.task, ids],
    );
    const latest = (await this.versions.latest(database))!;
    const versionOf = async ({ later }: TakenEvent): Promise<Version> =>
      later ? { number: later.version, bundle: await this.versions.get(database, later.version) } : latest;
    return new EventBatch(attempt, events, new ActionRunner(attempt, this.hosts, events.length > 1), versionOf).run();
  }
}

class EventBatch {
  private readonly payload: BatchPayload;
  private readonly startedAt = Date.now();
  private eventStartedAt = Date.now();
  private started = 0;
  private releasing: Promise<void> | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly events: TakenEvent[],
    private readonly actions: ActionRunner,
    private readonly versionOf: (event: TakenEvent) => Promise<Version>,
  ) {
    this.payload = attempt.claim.payload as BatchPayload;
  }

  async run(): Promise<Ending> {
    const { attempt, events } = this;
    const watching = this.payload.sequential ? undefined : setInterval(() => this.releaseIfSlow(), 50);
    try {
      while (this.started < events.length && !attempt.handOver.aborted) {
        this.eventStartedAt = Date.now();
        if (!(await this.process(events[this.started++]!))) return { kind: 'hand-over' };
      }
    } finally {
      clearInterval(watching);
    }
    await this.releasing;
    if (this.started < events.length) return { kind: 'hand-over' };
    const tx = await this.actions.last();
    await tallyBatch(tx, attempt.claim.task, this.payload.events);
    return { kind: 'succeeded', lastWork: tx };
  }

  /** False where the node began to stop while the event waited for its next try. */
  private async process(event: TakenEvent): Promise<boolean> {
    const { attempt } = this;
    for (;;) {
      const outcome = await this.actions.run(event, await this.versionOf(event));
      attempt.signal.throwIfAborted();
      if (outcome.kind === 'disturbed') event.alone = true;
      else if (outcome.kind !== 'failed') return true;
      else {
        const failures = ++event.failures;
        // In a sequential queue nothing may overtake it.
        const next = failures > outcome.retries ? 'error' : this.payload.sequential ? 'retry-in-place' : 'retry-later';
        attempt.log
          .with({ event: event.name, eventId: event.id })
          .write(next === 'error' ? 'error' : 'warn', outcome.message);
        await attempt.transaction('action-failure', 0, (tx) =>
          recordFailure(tx, event.id, outcome.message, failures, next),
        );
        if (next !== 'retry-in-place') return true;
        await sleep(backOffMs(failures - 1), undefined, { signal: attempt.signal });
        if (attempt.handOver.aborted) return false;
      }
    }
  }

  private releaseIfSlow(): void {
    const now = Date.now();
    const isSlow = now - this.eventStartedAt > SLOW_EVENT_MS || now - this.startedAt > SLOW_BATCH_MS;
    if (!isSlow || this.started >= this.events.length) return;
    const rest = this.events.splice(this.started).map(({ id }) => id);
    // If they too are slow, they will soon be travelling alone rather than being passed on again and again.
    const maxBatch = Math.max(this.started, rest.length >> 3, 1);
    this.releasing = this.attempt.transaction('release', 0, (tx) => releaseEvents(tx, rest, maxBatch));
    this.releasing.catch(() => {});
  }
}
