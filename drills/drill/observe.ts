import type { AttemptView, ImportView, Phase, RunView } from '#contracts';
import { collect, type ApiClient } from '../../apps/cli/src/api/client.js';
import { WORKERS } from './cluster.js';
import { settle, waitFor } from './wait.js';

export function importOf(run: RunView, name: string): ImportView {
  const found = run.imports.find((view) => view.name === name);
  if (!found) throw new Error(`Run ${run.id} has no import ${name}.`);
  return found;
}

export const outcomesOf = ({ attempts }: ImportView, phase: Phase) =>
  attempts.filter((attempt) => attempt.phase === phase).map(({ outcome }) => outcome ?? 'running');

export const attemptInProgress = ({ attempts }: ImportView, phase: Phase) =>
  attempts.find((attempt) => attempt.phase === phase && attempt.outcome === null);

/** The first column of a query's rows, as text. */
export const column = async (api: ApiClient, query: string) =>
  (await api.sql(query)).rows.map(([value]) => String(value));

/** The run once it has ended or stalled, or as it is when the time is up. */
export const runAtRest = (api: ApiClient, id: string) =>
  settle(
    () => api.run(id),
    ({ state }) => state !== 'running' && state !== 'queued',
  );

export const allWorkers = (api: ApiClient) =>
  waitFor(
    `${WORKERS} workers`,
    async () => (await api.nodes()).filter(({ role }) => role === 'worker').length === WORKERS,
  );

/** Waits until take-notes.ts has made its uncommitted write, and gives its attempt. */
export function hangingScript(api: ApiClient, id: string): Promise<AttemptView> {
  return waitFor('the script to hang', async () => {
    const hangs = (await collect(api.logs(id, 'parent'))).some(({ message }) => message === 'hanging');
    return hangs && attemptInProgress(importOf(await api.run(id), 'parent'), 'post-import');
  });
}
