export default `
-- An upload; or, with a run, a file that several of the run's imports name.
create table catena.stored_file (
  id bigint primary key generated always as identity,
  name text not null,
  -- What tells its format and its age.
  details json not null,
  run_id bigint references catena.run on delete cascade,
  -- Null once one of its readers is to read the source anew.
  source_key text,
  readers bigint[] not null default '{}',
  created_at timestamptz not null default now()
);
create index on catena.stored_file (run_id);

create table catena.stored_piece (
  file_id bigint references catena.stored_file on delete cascade,
  position integer,
  bytes bytea not null,
  primary key (file_id, position)
);
alter table catena.stored_piece alter bytes set storage external;

alter table catena.run_import
  -- A stored file to read in place of the source.
  add upload bigint,
  add full_read boolean not null default false;
create index on catena.run_import (upload) where upload is not null;

alter table catena.import_set
  add parts json not null default '[]',
  -- It holds only what had changed, so it says nothing of what is absent.
  add incremental boolean not null default false,
  -- An import's mark is that of its last set to have succeeded, so it moves with that success and at no other time.
  add mark_key text,
  add mark text,
  add mark_slack_ms integer not null default 0;
create index on catena.import_set (mark_key, id) where mark_key is not null;
`;
