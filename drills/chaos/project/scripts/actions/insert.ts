import type { ActionContext } from 'catena';
import { keep } from '../effects.js';

export default async function (ctx: ActionContext) {
  await keep(ctx, ctx.event.parm1!);
}
