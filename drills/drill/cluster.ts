import type { AttemptView } from '#contracts';
import type { ApiClient } from '../../apps/cli/src/api/client.js';

export const WORKERS = 2;

/** What the scenario needs of a cluster that has the drill's project applied. */
export interface DrillCluster {
  api: ApiClient;
  /** Sends SIGKILL to the attempt's worker, and sees to it that a new one starts. */
  killWorker(attempt: AttemptView): Promise<void>;
  /** The value of `catena_chain_stalled`; undefined while it is not reported. */
  stalledGauge(chain: string): Promise<number | undefined>;
  /** The summaries of the alerts that Alertmanager holds, where there is one. */
  alerts?: () => Promise<string[]>;
  stop(): Promise<void>;
}
