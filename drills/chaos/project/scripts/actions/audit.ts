import { setTimeout as sleep } from 'node:timers/promises';
import type { ActionContext } from 'catena';
import { keep, note } from '../effects.js';

/** A user thread. Its continuation is an event with an id of its own. */
export default async function (ctx: ActionContext) {
  await audit(ctx, ctx.event.parm1!);
  await ctx.later('100ms', 'rest');
}

export const rest = (ctx: ActionContext) => audit(ctx, `${ctx.event.parm1} later`);

async function audit(ctx: ActionContext, effect: string): Promise<void> {
  note(ctx, `event ${ctx.event.id}`);
  await keep(ctx, effect);
  await sleep(500);
}
