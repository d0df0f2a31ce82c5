import type { PostImportContext } from 'catena';
import { note } from './journal.js';

export default function (ctx: PostImportContext) {
  return poll(ctx, { looks: 1 });
}

/** Names itself until the condition holds. The query could as well be a request to another system. */
export async function poll(ctx: PostImportContext, { looks }: { looks: number }) {
  const approvals = await ctx.db.query('select from approval where run = $1', [ctx.run.id]);
  if (approvals.length > 0) return note(ctx, `approved at look ${looks}`);
  ctx.log.info({ looks }, 'not approved yet');
  await ctx.later('10s', 'poll', { looks: looks + 1 });
}
