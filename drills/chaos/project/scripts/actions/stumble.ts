import type { ActionContext } from 'catena';
import { isNoted, keep, note } from '../effects.js';

/** Fails once, after a write that must be undone. The actions before it must not run again. */
export default async function (ctx: ActionContext) {
  await keep(ctx, `${ctx.event.parm1} stumbled`);
  const line = `stumble ${ctx.event.id}`;
  if (isNoted(ctx, line)) return;
  note(ctx, line);
  throw new Error('It stumbled, as planned.');
}
