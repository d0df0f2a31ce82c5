import { type Attempt, notify, type Version } from '#cluster';
import { type ActionContext, messageOf } from '#contracts';
import { ConnectionLost, isFenced, literal, type Transaction } from '#database';
import type { ActionDefinition } from '#definitions';
import { readRecord } from '#records';
import { type CallOutcome, runAlone, type ScriptCall, ScriptTransaction, type SharedHosts } from '#scripts';
import { commonMethods, type LaterCall, readLaterCall } from './script-methods.js';

/** An action's `ctx.later`: the export to call, in the version that asked for it. */
export interface Continuation extends LaterCall {
  version: number;
  action: ActionDefinition;
}

export type TakenEvent = ActionContext['event'] & {
  later: Continuation | null;
  alone: boolean;
  done: string[];
  failures: number;
};

export type ActionsOutcome =
  Exclude<CallOutcome, { kind: 'failed' }> | { kind: 'failed'; message: string; retries: number };

/** Runs events' actions one after another on one connection, each in a transaction of its own. */
export class ActionRunner {
  private tx: Transaction | undefined;

  constructor(
    private readonly attempt: Attempt,
    private readonly hosts: SharedHosts,
    /** Whether commits may leave waiting for the disk to the batch's last one. */
    private readonly flushesAtEnd: boolean,
  ) {}

  /** Runs those of the event's actions that have not committed yet. */
  async run(event: TakenEvent, version: Version): Promise<ActionsOutcome> {
    const declared = event.later ? [event.later.action] : version.bundle.events.get(event.name)?.actions;
    if (!declared)
      return { kind: 'failed', message: `The project no longer declares the event ${event.name}.`, retries: 0 };
    const actions = declared.filter(({ name, active }) => active && !event.done.includes(name));
    if (actions.length === 0) await this.commit(event, undefined, true);

    for (const action of actions) {
      const outcome = await this.runAction(event, version, action, action === actions.at(-1));
      if (outcome.kind === 'returned') continue;
      // A statement of its may still be running.
      this.tx?.abandon();
      this.tx = undefined;
      return outcome.kind === 'failed' ? { ...outcome, retries: action.retries } : outcome;
    }
    return { kind: 'returned' };
  }

  /** An empty transaction whose commit waits for the disk, and so makes all before it durable. */
  async last(): Promise<Transaction> {
    const tx = await this.transaction();
    if (this.flushesAtEnd) await tx.query('reset synchronous_commit');
    return tx;
  }

  private async runAction(
    event: TakenEvent,
    version: Version,
    action: ActionDefinition,
    isLast: boolean,
  ): Promise<CallOutcome> {
    const { id, name, record, parm1, parm2, payload, later } = event;
    const { claim, log, signal } = this.attempt;
    const tx = await this.transaction();
    try {
      const call: ScriptCall = {
        definition: action,
        code: version.bundle.scripts.get(action.script)!,
        entry: later ? { name: later.name, args: later.args } : undefined,
        condition: later ? undefined : action.condition,
        properties: {
          event: { id, name, record, parm1, parm2, payload },
          record:
            record && version.bundle.tables.has(record.table)
              ? await readRecord(tx, version.bundle.tables.get(record.table)!, record.id)
              : null,
        },
        methods: {
          ...commonMethods(version.bundle),
          later: ({ transaction }, ...args) =>
            transaction.use(() => queueContinuation(tx, id, version.number, action, args)),
        },
        transaction: new ScriptTransaction(() => Promise.resolve(tx)),
        log: log.with({ event: name, eventId: id }),
        signal,
      };
      // A user thread never runs again unasked, so it must not be put at the mercy of a neighbour.
      const alone = event.alone || claim.thread === 'user';
      const outcome = await (alone ? runAlone(call) : this.hosts.run(String(version.number), call));
      if (outcome.kind === 'returned') await this.commit(event, action.name, isLast);
      return outcome;
    } catch (error) {
      if (error instanceof ConnectionLost || isFenced(error) || signal.aborted) throw error;
      return { kind: 'failed', message: `${action.script} cannot commit: ${messageOf(error)}` };
    }
  }

  private async commit(event: TakenEvent, action: string | undefined, isLast: boolean): Promise<void> {
    const result = `${this.attempt.claim.id}, ${event.id}, ${action === undefined ? 'null' : literal(action)}, ${isLast}`;
    await (await this.transaction()).commitAndChain('action', `select catena.finish_action(${result})`);
    if (action !== undefined) event.done.push(action);
    event.failures = 0;
  }

  private async transaction(): Promise<Transaction> {
    if (this.tx) return this.tx;
    const tx = (this.tx = await this.attempt.begin());
    if (this.flushesAtEnd) await tx.setForSession('synchronous_commit', 'off');
    return tx;
  }
}

/** The continuation is an event like the first, on the same queue. */
async function queueContinuation(
  tx: Transaction,
  event: string,
  version: number,
  action: ActionDefinition,
  args: unknown[],
): Promise<void> {
  const { delayMs, call } = readLaterCall(args);
  const later: Continuation = { ...call, version, action };
  await tx.query(
    `insert into catena.event (name, queue, record, parm1, parm2, payload, later, due_at)
     select name, queue, record, parm1, parm2, payload, $2, clock_timestamp() + $3 * interval '1 ms' from catena.event where id = $1`,
    [event, later, delayMs],
  );
  await notify(tx, 'due');
}
