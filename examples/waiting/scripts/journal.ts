import type { ScriptContext } from 'catena';

// A script include: an ordinary module, bundled into each script that imports it.

export async function note(ctx: ScriptContext, entry: string): Promise<void> {
  await ctx.db.query('insert into journal (entry) values ($1)', [entry]);
  ctx.log.info(entry);
}
