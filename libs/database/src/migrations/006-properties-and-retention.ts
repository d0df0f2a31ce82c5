export default `
-- The scope is '' for everything, a chain, or chain/import.
create table catena.property (name text, scope text, value text not null, primary key (name, scope));
alter table catena.cluster add property_changes integer not null default 0;

-- A pruned set keeps its row and its receipts, and nothing else.
alter table catena.import_set add pruned boolean not null default false;
alter table catena.run add pruned boolean not null default false;
create index on catena.run (ended_at) where ended_at is not null and not pruned;
create index on catena.callback_token (run_import);

-- Each task is still in one of these, and those of no run are now in order of age.
drop index catena.task_run_import_idx;
create index on catena.task (run_import) where run_import is not null;
create index on catena.task (id) where run_import is null;

-- Cancelled events. It names no column that an action's result changes, and no other event ever enters it.
create index on catena.event (created_at) where not undispatched and task_id is null;
`;
