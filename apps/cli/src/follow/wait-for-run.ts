import { setTimeout as pause } from 'node:timers/promises';
import type { RunView } from '#contracts';
import type { WorkConnection } from '../cluster/working-cluster.js';
import type { Invocation } from '../invocation.js';
import { isSmartTerminal } from '../render/style.js';
import { LiveTree } from './live-tree.js';
import type { Progress } from './progress.js';
import { rideOut } from './ride-out.js';
import { StateLines } from './state-lines.js';

const isUnderWay = ({ state }: RunView) => state === 'running' || state === 'queued';

/** Whether any work of the run is going on, or about to. */
export function isBusy(run: RunView): boolean {
  return isUnderWay(run) || (run.state === 'stalled' && run.imports.some(({ state }) => state === 'running'));
}

/** Shows the run until it ends or stalls. If interrupted, it gives the run as last seen. */
export async function waitForRun(cli: Invocation, connection: WorkConnection, first: RunView): Promise<RunView> {
  const { api, signal, reconnect } = connection;
  const live = !cli.json && isSmartTerminal(cli.host.stdout, cli.host.env);
  const progress: Progress = live ? new LiveTree(cli) : new StateLines(cli.say);
  const outage = { say: (remark: string) => progress.say(remark), signal, reconnect };
  // A stack that stops with the command would cut short the branches that a stall has left running.
  const goesOn = connection.lasting ? isUnderWay : isBusy;

  let run = first;
  let explained = false;
  try {
    for (progress.update(run); goesOn(run); progress.update(run)) {
      if (!isUnderWay(run)) {
        if (!explained) progress.say('The run has stalled. Waiting for the imports that are still running.');
        explained = true;
        // The orchestrator holds no reply about a stalled run.
        await pause(progress.intervalMs, undefined, { signal });
      }
      run = await rideOut(() => api.waitForRun(first.id, progress.intervalMs), outage);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    progress.close();
  }
  return run;
}
