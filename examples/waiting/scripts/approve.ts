import type { ActionContext } from 'catena';

export default async function (ctx: ActionContext) {
  await ctx.db.query('insert into approval (run) values ($1)', [ctx.event.parm1]);
}
