import { duration, median } from '../report/figures.js';
import { markdownTable } from '../report/tables.js';
import { recoveryTarget } from '../report/targets.js';
import { timeTarget } from '../report/time-target.js';
import { POLL_MS } from '../rig/poll.js';
import { withRig } from '../rig/rig.js';
import { timeChainSteps } from './recovery-chain-steps.js';
import { killInScript } from './recovery-in-script.js';
import { killInTransform } from './recovery-in-transform.js';
import type { Scenario } from './scenario.js';

const KILLS = 5;

/** How soon the cluster acts on a worker's death, and on a parent's completion. */
export const recovery: Scenario = async ({ rounds }) => {
  // A cluster for each, since the local stack waits twice as long after each death before it replaces a worker.
  const restarts = await withRig((rig) => killInTransform(rig, KILLS));
  const stalls = await withRig((rig) => killInScript(rig, KILLS));
  const steps = await withRig((rig) => timeChainSteps(rig, rounds));

  const line = (what: string, seconds: number[]) => [
    what,
    String(seconds.length),
    duration(median(seconds)),
    duration(Math.max(...seconds)),
  ];
  return {
    paragraphs: [
      markdownTable(
        ['From, to', 'Samples', 'Median', 'Worst'],
        [
          line('`kill -9` in a transform, to the new attempt', restarts),
          line('`kill -9` in a post-import script, to `catena_chain_stalled` at 1', stalls),
          line("The end of a parent's last attempt, to the start of its child's", steps),
        ],
      ),
      `A second worker is alive at each kill. Those times are seen from outside, by asking every ${POLL_MS} ms.`,
    ],
    targets: [
      recoveryTarget('From `kill -9` to the new attempt', restarts),
      recoveryTarget('From `kill -9` to the stall metric', stalls),
      timeTarget("From a parent's completion to its child's start, median", median(steps), 0.006),
    ],
  };
};
