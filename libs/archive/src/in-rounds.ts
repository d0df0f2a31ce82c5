import type { Attempt, Ending, Versions } from '#cluster';
import type { Queryable } from '#database';
import type { Bundle } from '#definitions';

/** Thrown between rounds, when the node is stopping. */
class HandOver extends Error {}

export async function untilHandOver(work: () => Promise<Ending>): Promise<Ending> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HandOver) return { kind: 'hand-over' };
    throw error;
  }
}

/**
 * Repeats `round` until it says that it is done. No apply changes the tables during a round, and any may between two.
 * The round writes in transactions of its own, and finds its batches through `inOrder`, which follows an index
 * whatever the statistics say: sorting all that is left for each batch would take quadratic time.
 */
export async function inRounds(
  attempt: Attempt,
  versions: Versions,
  round: (bundle: Bundle, inOrder: Queryable) => Promise<'more' | 'done'>,
): Promise<void> {
  for (let state = 'more'; state === 'more';) {
    if (attempt.handOver.aborted) throw new HandOver();
    const guard = await attempt.begin();
    try {
      const { bundle } = await versions.hold(guard);
      await guard.query('set local enable_sort = off');
      state = await round(bundle, guard);
    } finally {
      await guard.rollBack();
    }
  }
}

/** Waits for every lane even where one fails, so that none outlives its round. */
export async function allLanes<Result>(lanes: Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(lanes);
  return Promise.all(lanes);
}
