import { setImmediate as nextTurn } from 'node:timers/promises';

/** Takes steps until one gives false or has to wait for the event loop, and says how many got through. */
export async function inTurn<Item>(
  items: Item[],
  step: (item: Item, index: number) => Promise<boolean>,
): Promise<number> {
  // Promises that are ready all run before the next turn, so this wins only against a step that waits.
  const waited = nextTurn(false);
  let count = 0;
  while (count < items.length && (await Promise.race([step(items[count]!, count), waited]))) count++;
  return count;
}
