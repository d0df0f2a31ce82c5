import type { ScriptDefinition } from './bundle.js';
import type { Entry } from './entry.js';
import { leavesFolder, normalizePath } from './paths.js';
import { checkQueue } from './queues.js';
import type { Scope } from './scope.js';
import { forbid, readSettings, requireOneOf } from './settings.js';
import { MB } from './size.js';
import { DAY_MS, duration, size, text } from './values.js';

const scriptSettings = {
  script: text,
  queue: text,
  // Node's timers overflow just short of 25 days.
  timeout: duration(1, 24 * DAY_MS),
  // An idle script process needs most of the lower bound.
  memory: size(96 * MB, 64 * 1024 * MB),
};

export function readPreImport(entry: Entry, importQueue: string, scope: Scope): ScriptDefinition | undefined {
  forbid(
    entry,
    ['queue'],
    "cannot be set on a pre-import script, which runs on its import's queue. Set it on the import.",
  );
  return readScript(entry, importQueue, scope);
}

export function readPostImport(entry: Entry, scope: Scope): ScriptDefinition | undefined {
  return readScript(entry, 'post-import', scope);
}

function readScript(entry: Entry, defaultQueue: string, scope: Scope): ScriptDefinition | undefined {
  const block = entry.shortFor('script');
  const written = readSettings(block, 'script', scriptSettings);
  requireOneOf(block, ['script'], `"${entry.name}" needs a "script", such as scripts/check.ts.`);
  checkQueue(block, written.queue, scope.queues);
  if (written.script === undefined) return undefined;

  const script = normalizePath(written.script);
  const path = block.at('script');
  if (leavesFolder(script)) {
    return path.refuse(
      `The script "${script}" is outside the project. Give a path relative to the folder of catena.yaml.`,
    );
  }
  if (!scope.scripts.has(script)) scope.scripts.set(script, path.place);
  const { queue = defaultQueue, timeout = 600_000, memory = 512 * MB } = written;
  return { script, queue, timeoutMs: timeout, memoryBytes: memory };
}
