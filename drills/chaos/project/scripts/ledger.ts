import { setTimeout as sleep } from 'node:timers/promises';
import type { PostImportContext } from 'catena';
import { noteEntry } from './effects.js';

const STEPS = 6;

/** Writes a row for each step to a table with no key, so that a step lost or made twice shows. */
export default async function (ctx: PostImportContext<number>) {
  noteEntry(ctx);
  for (let step = (ctx.state ?? 0) + 1; ; step++) {
    await ctx.db.query(
      `insert into ${ctx.run.chain}_ledger (import, step, seen) select $1, $2, count(*) from ${ctx.importSet.table}`,
      [ctx.run.import, step],
    );
    // The last step commits with the outcome.
    if (step >= STEPS) return;
    await ctx.checkpoint(step);
    // With no transaction open, ending a dead node's connections stops nothing: only the fence does.
    await sleep(200);
  }
}
