import type { PostImportContext } from 'catena';
import { note, noteEntry, promise } from './effects.js';

/** Waits for an action, and for the partner, who may answer before this has committed. */
export default async function (ctx: PostImportContext) {
  noteEntry(ctx);
  note(ctx, `callback ${(await ctx.defer()).url}`);
  const { token } = await ctx.defer();
  await ctx.events.queue('patient.asked', { parm1: token, parm2: ctx.run.id });
  await promise(ctx, ['asked', 'replied']);
}
