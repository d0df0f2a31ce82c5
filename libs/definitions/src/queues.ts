import type { ThreadClass } from '#contracts';
import type { QueueDefinition } from './bundle.js';
import type { Entry } from './entry.js';
import { checkName, unknown } from './names.js';
import { forbid, readSettings } from './settings.js';
import { count, oneOf } from './values.js';

/** Carries completion callbacks to the orchestrator. No project may define or use it. */
export const CALLBACKS_QUEUE = 'callbacks';

const defaultThreads = new Map<string, ThreadClass>([
  ['imports', 'scheduler'],
  ['post-import', 'user'],
  ['events', 'scheduler'],
]);

const queueSettings = {
  thread: oneOf('scheduler', 'user'),
  concurrency: count(1, 1000),
  restart: oneOf('checkpoint', 'beginning'),
  maxRestarts: count(0, 1000),
};

export function readQueues(entries: Map<string, Entry>): Map<string, QueueDefinition> {
  const names = new Set([...defaultThreads.keys(), ...entries.keys()]);
  return new Map([...names].map((name) => [name, readQueue(name, entries.get(name))]));
}

function readQueue(name: string, entry: Entry | undefined): QueueDefinition {
  const written = entry ? readSettings(entry, 'queue', queueSettings) : {};
  const thread = written.thread ?? defaultThreads.get(name) ?? 'scheduler';
  if (entry) {
    checkName(entry, 'queue');
    if (name === CALLBACKS_QUEUE) entry.refuse(`The queue name "${name}" is reserved. Choose another.`);
    if (thread === 'user') {
      forbid(
        entry,
        ['restart', 'maxRestarts'],
        'does not apply to a user queue, whose tasks are abandoned and never restarted. Remove it, or set "thread: scheduler".',
      );
    }
  }
  const { concurrency = 2, restart = 'checkpoint', maxRestarts = 3 } = written;
  return { name, thread, concurrency, restart, maxRestarts };
}

/** Checks the `queue` setting of an import or a script. */
export function checkQueue(block: Entry, name: string | undefined, queues: Map<string, QueueDefinition>): void {
  if (name !== undefined && !queues.has(name)) block.at('queue').refuse(unknown('queue', name, queues.keys()));
}
