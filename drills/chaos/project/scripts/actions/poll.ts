import type { ActionContext } from 'catena';
import { keep } from '../effects.js';

export async function poll(ctx: ActionContext, count = 1) {
  await keep(ctx, `${ctx.event.parm1} ${count}`);
  if (count < 3) await ctx.later('200ms', 'poll', count + 1);
}

export default (ctx: ActionContext) => poll(ctx);
