import type { PreImportContext } from 'catena';

/** Records how much of the parents' scripts' work it sees. Started too early, it sees less. */
export default async function (ctx: PreImportContext) {
  const ledger = `${ctx.run.chain}_ledger`;
  await ctx.db.query(`insert into ${ledger} (import, step, seen) select $1, 0, count(*) from ${ledger}`, [
    ctx.run.import,
  ]);
}
