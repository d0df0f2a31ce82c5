import { setTimeout as pause } from 'node:timers/promises';
import { messageOf } from '#contracts';
import type { ApiClient } from '../api/client.js';
import type { WorkConnection } from '../cluster/working-cluster.js';
import type { Invocation } from '../invocation.js';
import { needsWorkersAdvice } from '../render/events.js';
import { harmless } from '../render/text.js';

const PATIENCE_MS = 30_000;
const QUIET_MS = 1000;
const POLL_MS = 100;
const SAMPLE = 100;

/** Keeps a command-long stack up for actions such as those of `chain.stalled`. The run's outcome never depends on it. */
export async function finishDueEvents(cli: Invocation, { api, signal }: WorkConnection): Promise<void> {
  const began = Date.now();
  let explained = false;
  try {
    let left = await eventsLeft(api);
    while (left === 'due' && Date.now() - began < PATIENCE_MS) {
      if (!explained && Date.now() - began >= QUIET_MS) {
        cli.say(`Waiting up to ${PATIENCE_MS / 1000}s for the events that are due.`);
        explained = true;
      }
      await pause(POLL_MS, undefined, { signal });
      left = await eventsLeft(api);
    }
    if (left === 'due') cli.say(needsWorkersAdvice('Stopping with events unfinished. Those not abandoned go on', cli));
    if (left === 'later') cli.say(needsWorkersAdvice('Some events are due later. They run', cli));
  } catch (error) {
    if (!signal.aborted) cli.say(`Could not wait for the events that are due: ${harmless(messageOf(error))}`);
  }
}

async function eventsLeft(api: ApiClient): Promise<'none' | 'due' | 'later'> {
  const ready = await api.events({ state: 'ready' }, SAMPLE);
  if (ready.length === 0) return 'none';
  if (ready.some(({ dueAt }) => Date.parse(dueAt) <= Date.now())) return 'due';
  if (ready.length < SAMPLE) return 'later';
  // Newer events may hide a due one, which then shows only as work on its queue.
  const { queues } = await api.status();
  return queues.some(({ queued, running }) => queued + running > 0) ? 'due' : 'later';
}
