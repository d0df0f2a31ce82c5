import { setTimeout as sleep } from 'node:timers/promises';
import { settle } from '../../drill/wait.js';
import type { ChaosNode } from '../rig/node.js';
import type { Link } from '../rig/proxy.js';
import type { Fault, Scene } from './fault.js';

type Choice = (node: ChaosNode) => Link[];

const all: Choice = ({ postgres, redis }) => [...postgres.links, ...redis.links];
export const lockOf: Choice = ({ postgres }) => [...postgres.links].filter(({ isLock }) => isLock);
const allButLock: Choice = (node) => all(node).filter(({ isLock }) => !isLock);

const cut =
  (choose: Choice) =>
  async ({ landed }: Scene, node: ChaosNode): Promise<void> => {
    const links = choose(node);
    if (links.length > 0) landed();
    for (const link of links) link.cut();
  };

/** A proxy answers TCP keep-alives, so it resets the connections in the end, as those would. New ones pass. */
const silence =
  (choose: Choice, how: 'leaveHalfOpen' | 'cutUnheard', [shortestMs, longestMs]: [number, number]) =>
  async ({ dice, landed }: Scene, node: ChaosNode): Promise<void> => {
    const links = choose(node);
    if (links.length === 0) return;
    for (const link of links) link[how]();
    landed();
    await sleep(dice.between(shortestMs, longestMs));
    for (const link of links) link.cut();
  };

/** The commit happens, at once or when the node has already moved on, and the node cannot know that it did. */
async function loseCommitReply({ dice, landed }: Scene, { postgres }: ChaosNode): Promise<void> {
  const deadline = performance.now() + 3_000;
  postgres.onCommit = () => {
    landed();
    return dice.between(0, 2) * 400;
  };
  await settle(
    async () => !postgres.onCommit || performance.now() > deadline,
    (over) => over,
  );
  postgres.onCommit = undefined;
}

const halfOpen = silence(all, 'leaveHalfOpen', [10_000, 11_000]);

export const networkFaults: Fault[] = [
  { kind: 'half-open-worker', weight: 1, target: 'worker', long: true, strike: halfOpen },
  { kind: 'half-open-orchestrator', weight: 1, target: 'orchestrator', long: true, strike: halfOpen },
  {
    kind: 'half-open-all-but-lock',
    weight: 1,
    target: 'worker',
    strike: silence(allButLock, 'leaveHalfOpen', [500, 3_000]),
  },
  // The node works on, on sound connections, while its tasks are given to others. This is what the fence is for.
  { kind: 'lose-lock-unheard', weight: 4, target: 'worker', strike: silence(lockOf, 'cutUnheard', [1_500, 4_000]) },
  { kind: 'cut-worker', weight: 2, target: 'worker', strike: cut(all) },
  { kind: 'cut-lock', weight: 2, target: 'worker', strike: cut(lockOf) },
  { kind: 'cut-all-but-lock', weight: 3, target: 'worker', strike: cut(allButLock) },
  { kind: 'cut-orchestrator', weight: 2, target: 'orchestrator', strike: cut(all) },
  { kind: 'lose-worker-commit-reply', weight: 4, target: 'worker', strike: loseCommitReply },
  { kind: 'lose-orchestrator-commit-reply', weight: 3, target: 'orchestrator', strike: loseCommitReply },
];
