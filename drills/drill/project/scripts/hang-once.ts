import type { PreImportContext } from 'catena';

/** Makes the first write of row 15,000 hang, so that the kill lands in mid-import however fast the machine is. */
export default async function (ctx: PreImportContext) {
  // A sequence, because it remembers what a rolled-back transaction did.
  await ctx.db.query('create sequence visits');
  await ctx.db.query(`
    create function hang_once() returns trigger language plpgsql as $$
    begin
      if nextval('visits') = 1 then perform pg_sleep(600); end if;
      return new;
    end $$`);
  await ctx.db.query(`
    create trigger hang_once before insert on reading
    for each row when (new.number = 15000) execute function hang_once()`);
}
