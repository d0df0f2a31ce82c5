export default `
-- Its id prefixes the cluster's keys in Redis, so that two clusters can share one.
create table catena.cluster (id uuid not null, public_url text);
insert into catena.cluster values (gen_random_uuid());

create table catena.token (hash bytea primary key, created_at timestamptz not null default now());

-- Projects are kept as written and compiled when read, so a new setting needs no migration.
create table catena.version (
  id integer primary key generated always as identity,
  source json not null,
  applied_at timestamptz not null default now()
);

create table catena.queue (
  name text primary key,
  thread text not null,
  concurrency integer not null,
  max_restarts integer not null,
  sequential boolean not null
);

create table catena.node (
  id integer primary key generated always as identity,
  name text not null,
  role text not null,
  pid integer not null,
  joined_at timestamptz not null default now(),
  left_at timestamptz
);
create index on catena.node (id) where left_at is null;

create table catena.chain (
  name text primary key,
  defined boolean not null default true,
  paused boolean not null default false,
  schedule jsonb,
  next_run_at timestamptz,
  -- The oldest tick that started no run because an earlier run was still going.
  skipped_since timestamptz
);
create index on catena.chain (next_run_at);

create table catena.run (
  id bigint primary key generated always as identity,
  chain text not null references catena.chain,
  version integer not null references catena.version,
  state text not null,
  trigger text not null,
  only_import text,
  message text,
  created_at timestamptz not null default now(),
  started_at timestamptz,
  ended_at timestamptz
);
create index on catena.run (chain, id);
create index on catena.run (chain, state, id);

create table catena.run_import (
  id bigint primary key generated always as identity,
  run_id bigint not null references catena.run,
  name text not null,
  state text not null,
  step text not null,
  task_id bigint,
  reason text,
  message text,
  passed_over boolean not null default false,
  reruns integer not null default 0,
  stall_after_ms double precision not null,
  deadline_at timestamptz,
  started_at timestamptz,
  ended_at timestamptz,
  unique (run_id, name)
);
create index on catena.run_import (id) where state = 'running' or reason in ('no_progress', 'no_worker');

create index on catena.run_import (id) where state = 'waiting' or reason = 'callback_overdue';

create table catena.stall (
  run_import bigint primary key references catena.run_import,
  chain text not null,
  reason text not null,
  since timestamptz not null default now()
);

create table catena.script_state (
  run_import bigint references catena.run_import,
  phase text,
  state json,
  primary key (run_import, phase)
);

create table catena.task (
  id bigint primary key generated always as identity,
  kind text not null,
  queue text not null,
  thread text not null,
  restart text not null,
  max_restarts integer,
  run_import bigint references catena.run_import,
  callback text,
  labels jsonb not null,
  payload json not null,
  deaths integer not null default 0,
  furthest integer not null default 0
);
create index on catena.task (run_import);

create table catena.attempt (
  id bigint primary key generated always as identity,
  task_id bigint not null references catena.task,
  phase text,
  due_at timestamptz not null default now(),
  from_beginning boolean not null default false,
  reached integer not null default 0,
  node_id integer references catena.node,
  started_at timestamptz,
  progressed_at timestamptz not null default now(),
  ended_at timestamptz,
  outcome text,
  message text
);
create index on catena.attempt (task_id);
create unique index open_attempt on catena.attempt (task_id) where outcome is null;

-- It raises rather than returns, so that it can share one round trip with the commit.
create function catena.fence(attempt_id bigint, steps integer) returns void language plpgsql as $$
begin
  update catena.attempt set reached = reached + steps, progressed_at = clock_timestamp()
  where id = attempt_id and outcome is null;
  if not found then
    raise exception 'attempt % is no longer current', attempt_id using errcode = 'CT001';
  end if;
end $$;

-- A UUIDv7, for records that scripts or people insert. PostgreSQL has its own only from version 18.
create function catena.new_record_id() returns uuid language sql volatile
return (lpad(to_hex((extract(epoch from clock_timestamp()) * 1000)::bigint), 12, '0') || '7'
        || substr(replace(gen_random_uuid()::text, '-', ''), 14))::uuid;

create table catena.import_set (
  id bigint primary key generated always as identity,
  run_import bigint not null references catena.run_import,
  table_name text not null,
  keyless boolean not null,
  file text not null,
  layout json not null,
  total_rows integer not null default 0,
  notes text[] not null,
  discarded boolean not null default false,
  take_back boolean not null default false,
  created_at timestamptz not null default now()
);
create index on catena.import_set (run_import);

create table catena.import_chunk (
  import_set bigint references catena.import_set,
  batch integer,
  first_row integer not null,
  first_line integer not null,
  bytes bytea not null,
  primary key (import_set, batch)
);
alter table catena.import_chunk alter bytes set storage external;

create table catena.receipt (
  import_set bigint references catena.import_set,
  batch integer,
  inserted integer not null,
  updated integer not null,
  unchanged integer not null,
  skipped integer not null,
  rejected integer not null,
  -- With the range of new ids, this finds the records that nobody has touched since.
  written_in xid not null default pg_current_xact_id()::xid,
  first_id uuid not null,
  last_id uuid not null,
  -- Null until the batch is taken back; then the records that had to stay as they were.
  left_in_place integer,
  primary key (import_set, batch)
);

-- These three are written in bulk, so they go without foreign keys.
create table catena.unloaded_row (
  import_set bigint,
  line integer,
  outcome text not null,
  reason text not null,
  column_name text,
  value text,
  message text not null,
  raw bytea,
  primary key (import_set, line)
);

create table catena.change (
  import_set bigint not null,
  batch integer not null,
  line integer not null,
  record_id uuid not null,
  was_updated_at timestamptz not null,
  replaced json not null
);
create index on catena.change (import_set, batch);

create table catena.log (
  id bigint generated always as identity,
  run_id bigint,
  time timestamptz not null,
  level text not null,
  import text,
  attempt_id bigint,
  node text not null,
  message text not null,
  data json,
  primary key (run_id, id)
);

create table catena.tally (name text not null, labels jsonb not null, amount double precision not null);
`;
