import type { PostImportContext } from 'catena';

interface Progress {
  counted: boolean;
}

/** Brings `software_usage` up to date, and warns of installations with no licence. Safe to run any number of times. */
export default async function (ctx: PostImportContext<Progress>) {
  // After `catena resume`, ctx.state holds the last checkpoint, so finished work is not done again.
  if (!ctx.state?.counted) {
    await ctx.db.query('delete from software_usage where name not in (select name from software)');
    await ctx.db.query(`
      insert into software_usage (name, installs, unlicensed)
      select name, count(*), count(*) filter (where not licensed) from software group by name
      on conflict (name) do update set installs = excluded.installs, unlicensed = excluded.unlicensed
      where (software_usage.installs, software_usage.unlicensed) is distinct from (excluded.installs, excluded.unlicensed)`);
    // Commits the writes so far. Without it they would commit when the script returns, or not at all.
    await ctx.checkpoint({ counted: true });
  }

  const { read, inserted, updated } = ctx.importSet.rows;
  ctx.log.info({ read, inserted, updated }, 'counted installations');

  const unlicensed = await ctx.db.query<{ name: string; hostname: string }>(`
    select software.name, computer.hostname
    from software join computer on computer.sys_id = software.computer
    where not software.licensed order by 1, 2`);
  for (const { name, hostname } of unlicensed) ctx.log.warn({ name, hostname }, 'installed with no licence');
}
