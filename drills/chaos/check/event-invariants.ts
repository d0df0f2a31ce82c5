import type { EventState } from '#contracts';
import { compareRows } from './invariants.js';

export interface RoundEvent {
  id: string;
  /** Its `parm1`. The name of each of its effects starts with it. */
  label: string;
  state: EventState;
  error: string | null;
  /** On a sequential queue, the queue's name. */
  sequence: string | null;
  /** On a user-thread queue, the times that its action was entered, counted from the file that it appends to. */
  entries: number | null;
  /** The requests to reprocess it. */
  reprocessed: number;
}

export interface Deferred {
  /** In the order that they fell due. */
  events: RoundEvent[];
  /** The effects that scripts asked for, as committed with the events, `later` calls and tokens that bring them. */
  promised: string[];
  /** The effects that came, in the order that they were written. */
  kept: string[];
  /** The `later` calls and tokens that the run's imports were waiting for, and have not had. */
  openWaits: number;
}

/** What must hold of events and continuations once a round is over. */
export function checkDeferred({ events, promised, kept, openWaits }: Deferred): string[] {
  return [
    ...compareRows('promised effects', promised, kept),
    ...events
      .filter(({ state }) => state !== 'processed')
      .map(({ id, state, error }) => `event ${id} was left in the state ${state}${error ? `: ${error}` : ''}`),
    ...events
      .filter(({ entries, reprocessed }) => entries !== null && (entries < 1 || entries > 1 + reprocessed))
      .map(
        ({ id, entries, reprocessed }) =>
          `the action of event ${id} was entered ${entries} times, with ${reprocessed} requests to reprocess`,
      ),
    ...checkSequences(events, kept),
    ...(openWaits === 0 ? [] : [`${openWaits} of its calls and callbacks never came`]),
  ];
}

/** An event that ended in `error` holds up no other, so one that was reprocessed has lost its place. */
function checkSequences(events: RoundEvent[], kept: string[]): string[] {
  const latest = new Map<string, { label: string; last: number }>();
  return events.flatMap(({ label, sequence, reprocessed }) => {
    if (sequence === null || reprocessed > 0) return [];
    const isOwn = (effect: string): boolean => `${effect} `.startsWith(`${label} `);
    const [first, before] = [kept.findIndex(isOwn), latest.get(sequence)];
    if (first < 0) return [];
    latest.set(sequence, { label, last: kept.findLastIndex(isOwn) });
    return before && first < before.last ? [`${label} overtook ${before.label} on the queue ${sequence}`] : [];
  });
}
