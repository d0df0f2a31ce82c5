import type { ActionContext } from 'catena';

export default async function (ctx: ActionContext) {
  const { name, parm2 } = ctx.event;
  await ctx.db.query('insert into errand_effect (effect) values ($1)', [`${name} ${parm2}`]);
}
