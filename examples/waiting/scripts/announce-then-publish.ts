import type { PostImportContext } from 'catena';
import { note } from './journal.js';

export default async function (ctx: PostImportContext) {
  const count = ctx.importSet.rows.read;
  await note(ctx, `announced ${count} prices`);
  // Commits with the entry above, so after any crash both have happened or neither has.
  await ctx.later('10s', 'publish', { count });
}

/** May run on another worker, or after a restart: only its arguments carry over. */
export async function publish(ctx: PostImportContext, { count }: { count: number }) {
  await note(ctx, `published ${count} prices`);
}
