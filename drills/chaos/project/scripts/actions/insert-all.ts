import type { BatchActionContext } from 'catena';

export default async function (ctx: BatchActionContext) {
  const effects = ctx.batch.map(({ event }) => event.parm1);
  await ctx.db.query('insert into signal_effect (effect) select unnest($1::text[])', [effects]);
}
