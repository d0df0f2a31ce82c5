import { setTimeout as delay } from 'node:timers/promises';
import type { PostImportContext } from 'catena';

/** Commits one note, writes another, and hangs. An attempt that finds the checkpoint finishes instead. */
export default async function (ctx: PostImportContext<string>) {
  const note = (text: string) => ctx.db.query('insert into note (text) values ($1)', [text]);
  if (ctx.state === 'halfway') {
    await note('resumed');
    return;
  }
  await note('checkpointed');
  await ctx.checkpoint('halfway');
  await note('uncommitted');
  ctx.log.info('hanging');
  await delay(600_000);
}
