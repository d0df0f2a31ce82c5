export default `
-- Each entry's values are now { column: [before, after] }, or a deleted record whole.
alter table catena.change
  add was_version xid not null default '0',
  -- For a record that went or lost a link because of another's removal.
  add table_name text,
  add deleted boolean not null default false;

-- Removals are batches too, numbered from -1 down.
alter table catena.receipt
  add removed integer not null default 0,
  add reverted integer not null default 0,
  -- A few of the records that had to stay when it was taken back.
  add left_examples uuid[];

alter table catena.import_set
  add data_source text not null default '',
  -- Whether its conflicts and absences have been decided.
  add identified boolean not null default false;
create index on catena.import_set (data_source, created_at);

create table catena.identity_conflict (
  import_set bigint,
  row_number integer,
  records uuid[] not null,
  -- The line that has a better claim to the record, where that is the conflict.
  other_line integer,
  primary key (import_set, row_number)
);

create table catena.absence (import_set bigint, batch integer, records uuid[] not null, primary key (import_set, batch));

alter table catena.run_import
  add allow_absent boolean not null default false,
  -- In a dry run: how it would end, and some of the differences that it would make.
  add preview json;
alter table catena.run add dry_run boolean not null default false, add undo_task bigint references catena.task;
create index on catena.run (undo_task) where undo_task is not null;
`;
