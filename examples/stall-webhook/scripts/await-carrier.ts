import type { PostImportContext } from 'catena';

export default async function (ctx: PostImportContext) {
  const { url } = await ctx.defer({ timeout: '10s' });
  // A real script would send the URL to the other system, and keep it out of the log: whoever has it can end the wait.
  ctx.log.info({ url }, 'waiting for the carrier');
}
