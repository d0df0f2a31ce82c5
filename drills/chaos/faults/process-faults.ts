import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../../drill/wait.js';
import type { ChaosNode } from '../rig/node.js';
import type { Fault, Scene } from './fault.js';

const TAKE_OVER_LIMIT_MS = 15_000;

const replace =
  (signal: 'SIGKILL' | 'SIGTERM') =>
  async ({ rig, landed }: Scene, node: ChaosNode): Promise<void> => {
    landed();
    await node.stop(signal);
    await rig.addNode(node.plan.role);
  };

async function freezeBriefly({ dice, landed }: Scene, node: ChaosNode): Promise<void> {
  node.signal('SIGSTOP');
  landed();
  await sleep(dice.between(200, 3_000));
  node.signal('SIGCONT');
}

/** Wakes the node only once its work has passed to others, which is when it could do harm. */
async function freezePastLock({ rig, dice, findings, landed }: Scene, node: ChaosNode): Promise<void> {
  const { name, role } = node.plan;
  node.signal('SIGSTOP');
  const frozenAt = new Date();
  landed();
  const { takeOverMs } = await waitFor(`the work of the frozen ${name} to be taken over`, async () => {
    // A scheduler thread is taken over when another node claims it; a user thread, when it is marked abandoned.
    const [progress] = await rig.query<{ done: boolean; takeOverMs: number | null }>(
      `select not exists (select from catena.node where name = $1 and left_at is null)
                and count(*) = count(taken_at) as done,
              (extract(epoch from max(taken_at) - $2) * 1000)::float8 as "takeOverMs"
       from (select case when next.id is null then a.ended_at else coalesce(next.started_at, next.ended_at) end as taken_at
             from catena.node n join catena.attempt a on a.node_id = n.id
             left join lateral (select * from catena.attempt where task_id = a.task_id and id > a.id order by id limit 1) next on true
             where n.name = $1 and (a.outcome is null or a.ended_at > $2 and a.outcome <> 'succeeded')) orphan`,
      [name, frozenAt],
    );
    return progress!.done && progress;
  });
  if (role === 'worker' && takeOverMs !== null) {
    findings.takeOversMs.push(takeOverMs);
    findings.note(`taken over from ${name} after ${Math.round(takeOverMs)} ms`);
    if (takeOverMs > TAKE_OVER_LIMIT_MS)
      findings.broken(`The work of the frozen ${name} was taken over only after ${Math.round(takeOverMs)} ms.`);
  }
  await sleep(dice.between(0, 500));
  node.signal('SIGCONT');
}

/** With a stand-in, since the only other orchestrators may be armed ones, which die within a second. */
async function freezeOrchestrator(scene: Scene, node: ChaosNode): Promise<void> {
  const standIn = await scene.rig.addNode('orchestrator');
  standIn.taken = true;
  await freezePastLock(scene, node);
  await standIn.stop('SIGTERM');
}

async function runTwoOrchestrators({ rig, dice, landed }: Scene): Promise<void> {
  const second = await rig.addNode('orchestrator');
  second.taken = true;
  landed();
  await sleep(dice.between(2_000, 6_000));
  await second.stop('SIGTERM');
}

export const processFaults: Fault[] = [
  { kind: 'kill-worker', weight: 4, target: 'worker', strike: replace('SIGKILL') },
  { kind: 'stop-worker', weight: 2, target: 'worker', strike: replace('SIGTERM') },
  { kind: 'freeze-worker-briefly', weight: 3, target: 'worker', strike: freezeBriefly },
  { kind: 'freeze-worker', weight: 3, target: 'worker', long: true, strike: freezePastLock },
  { kind: 'kill-orchestrator', weight: 2, target: 'orchestrator', strike: replace('SIGKILL') },
  { kind: 'freeze-orchestrator', weight: 1, target: 'orchestrator', long: true, strike: freezeOrchestrator },
  { kind: 'two-orchestrators', weight: 1, target: 'servers', strike: runTwoOrchestrators },
];
