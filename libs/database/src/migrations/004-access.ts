export default `
drop table catena.token;
create table catena.token (
  id bigint primary key generated always as identity,
  name text not null,
  role text not null,
  hash bytea not null unique,
  created_at timestamptz not null default now(),
  last_used_at timestamptz,
  revoked_at timestamptz
);
create unique index on catena.token (name) where revoked_at is null;

create table catena.audit (
  id bigint primary key generated always as identity,
  time timestamptz not null default now(),
  actor text not null,
  role text not null,
  address text not null,
  action text not null,
  details json not null,
  outcome text
);
create index on catena.audit (actor, id);

-- For the role that catena sql logs in as.
alter table catena.cluster add reader_password text not null default gen_random_uuid();

alter table catena.run add idempotency_key text;
create unique index on catena.run (chain, idempotency_key) where idempotency_key is not null;
create index on catena.run (state, id);

-- Each batch's rejects, counted as they are written. A batch that loads every row pays for neither this nor the index.
create table catena.reject_count (
  import_set bigint not null references catena.import_set on delete cascade,
  reason text not null,
  column_name text not null,
  count integer not null
);
create index on catena.reject_count (import_set);
create index on catena.unloaded_row (import_set, reason, coalesce(column_name, ''), line) where outcome = 'rejected';

create function catena.count_rejects() returns trigger language plpgsql as $$
begin
  insert into catena.reject_count
  select import_set, reason, coalesce(column_name, ''), count(*) from written where outcome = 'rejected' group by 1, 2, 3;
  return null;
end $$;
create trigger count_rejects after insert on catena.unloaded_row referencing new table as written
for each statement execute function catena.count_rejects();
`;
