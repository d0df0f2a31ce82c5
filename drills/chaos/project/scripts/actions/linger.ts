import { setTimeout as sleep } from 'node:timers/promises';
import type { ActionContext } from 'catena';
import { keep } from '../effects.js';

/** Slow enough that the rest of its batch is given to other slots. */
export default async function (ctx: ActionContext) {
  await keep(ctx, `${ctx.event.parm1} lingered`);
  await sleep(400);
}
