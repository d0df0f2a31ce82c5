export default `
-- Reference columns, as table.field, that still hold text in this version.
alter table catena.version add converting text[] not null default '{}';

create table catena.archive_rule (name text primary key, schedule jsonb, next_run_at timestamptz);

-- The dictionary of archive tables: for which tables one exists, and what its reference columns hold.
create table catena.archive_table (name text primary key, holds text not null);

-- A deleted related record leaves an entry with no values, so that its row in a feed is known.
create table catena.archive_log (
  record_id uuid primary key,
  -- The record that took it along; null for one that the rule matched.
  root_id uuid,
  archived_at timestamptz not null,
  key_hash bigint,
  rule text collate "C" not null,
  table_name text collate "C" not null,
  fingerprint bytea,
  original json
);
create index on catena.archive_log (table_name, archived_at, record_id);
create index on catena.archive_log (root_id) where root_id is not null;
create index on catena.archive_log (key_hash) where key_hash is not null;

create table catena.cleared_link (
  record_id uuid,
  field text,
  table_name text not null,
  target_id uuid not null,
  fingerprint bytea,
  primary key (record_id, field)
);
create index on catena.cleared_link (target_id);

create table catena.restored_record (record_id uuid primary key, held_until timestamptz not null);

-- Its state is that of its task.
create table catena.archive_job (
  id bigint primary key references catena.task,
  rule text not null,
  kind text not null,
  created_at timestamptz not null default now()
);
create index on catena.archive_job (rule, id);

create table catena.archive_count (
  job bigint references catena.archive_job,
  table_name text,
  action text,
  records bigint not null,
  primary key (job, table_name, action)
);

create table catena.restore_conflict (
  job bigint references catena.archive_job,
  record_id uuid,
  table_name text not null,
  message text not null,
  primary key (job, record_id)
);

-- Named after an archive rule, or after a live column as table.field.
create table catena.reference_migration (
  name text primary key,
  kind text not null,
  task_id bigint references catena.task,
  planned_at timestamptz not null default now(),
  completed_at timestamptz,
  unsettled json
);

create table catena.migration_table (
  migration text references catena.reference_migration on delete cascade,
  table_name text,
  state text not null default 'waiting',
  total bigint,
  copied bigint not null default 0,
  after_time timestamptz not null default '-infinity',
  after_id uuid not null default '00000000-0000-0000-0000-000000000000',
  progressed_at timestamptz not null default now(),
  primary key (migration, table_name)
);

create index on catena.change (record_id);
`;
