import type { PostImportContext } from 'catena';
import { keep, noteEntry, promise } from './effects.js';

const POLLS = 2;

export default async function (ctx: PostImportContext) {
  noteEntry(ctx);
  await promise(ctx, [`${ctx.run.import} rest`, `${ctx.run.import} poll 1`]);
  await ctx.later('400ms', 'rest');
  await ctx.later('50ms', 'poll', 1);
}

export async function rest(ctx: PostImportContext) {
  noteEntry(ctx, 'rest');
  await keep(ctx, `${ctx.run.import} rest`);
  // The next import's pre-import script counts this row, so it shows a child that did not wait.
  await ctx.db.query(`insert into patient_ledger (import, step) values ($1, 1)`, [ctx.run.import]);
}

export async function poll(ctx: PostImportContext, count: number) {
  noteEntry(ctx, `poll ${count}`);
  await keep(ctx, `${ctx.run.import} poll ${count}`);
  if (count === POLLS) return;
  await promise(ctx, [`${ctx.run.import} poll ${count + 1}`]);
  await ctx.later('50ms', 'poll', count + 1);
}
