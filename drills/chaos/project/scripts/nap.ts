import { setTimeout as sleep } from 'node:timers/promises';

/** Quiet for longer than its import's `stallAfter`. */
export default async function () {
  await sleep(1_200);
}
