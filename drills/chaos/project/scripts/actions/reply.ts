import type { ActionContext } from 'catena';
import { keep } from '../effects.js';

export default async function (ctx: ActionContext) {
  await keep(ctx, 'asked');
  await ctx.later('200ms', 'reply');
}

export async function reply(ctx: ActionContext) {
  await keep(ctx, (await ctx.complete(ctx.event.parm1!)) ? 'replied' : 'found its token void');
  await ctx.db.query(`insert into patient_ledger (import, step) values ('reply', 1)`);
}
