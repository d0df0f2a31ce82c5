// What one would write by hand: batches that follow an index, each in a transaction of its own.
const BATCH = 10_000;
const FIRST_ID = `'00000000-0000-0000-0000-000000000000'`;

/** With only the indexes that the migration needs. */
export const ARCHIVE_TABLES = `
  create table peer.ar_ticket (
    sys_id uuid primary key, number bigint, title text, state text, owner text, site text,
    sys_created_at timestamptz not null, sys_updated_at timestamptz not null, sys_archived_at timestamptz not null);
  create table peer.archive_log (record_id uuid primary key, table_name text not null, archived_at timestamptz not null, original json);
  create index on peer.archive_log (table_name, archived_at, record_id)`;

export const ARCHIVE_SCRIPT = `
  do $$ declare after uuid := ${FIRST_ID}; begin
    while after is not null loop
      with gone as (
        delete from peer.ticket where ctid = any(array(
          select ctid from peer.ticket where state = 'closed' and sys_id > after order by sys_id limit ${BATCH} for update))
        returning *),
      logged as (insert into peer.archive_log select sys_id, 'ticket', now(), to_json(gone) from gone),
      kept as (
        insert into peer.ar_ticket
        select g.sys_id, g.number, g.title, g.state, p.name, s.name, g.sys_created_at, g.sys_updated_at, now()
        from gone g left join peer.person p on p.sys_id = g.owner left join peer.site s on s.sys_id = g.site)
      select sys_id into after from gone order by sys_id desc limit 1;
      commit;
    end loop;
  end $$;`;

// Left to itself, the planner reads the whole archive for each batch.
export const MIGRATE_SCRIPT = `
  set enable_hashjoin = off; set enable_mergejoin = off;
  alter table peer.ar_ticket add owner_id uuid, add site_id uuid;
  do $$ declare after_time timestamptz := '-infinity'; after uuid := ${FIRST_ID}; begin
    while after is not null loop
      with page as (
        select * from peer.archive_log where table_name = 'ticket' and (archived_at, record_id) > (after_time, after)
        order by archived_at, record_id limit ${BATCH}),
      copied as (
        update peer.ar_ticket a set owner_id = o.owner, site_id = o.site
        from page, json_to_record(page.original) o (owner uuid, site uuid) where a.sys_id = page.record_id)
      select archived_at, record_id into after_time, after from page order by 1 desc, 2 desc limit 1;
      commit;
    end loop;
  end $$;
  begin;
  alter table peer.ar_ticket rename owner to sys_display_owner;
  alter table peer.ar_ticket rename owner_id to owner;
  alter table peer.ar_ticket rename site to sys_display_site;
  alter table peer.ar_ticket rename site_id to site;
  commit;`;
