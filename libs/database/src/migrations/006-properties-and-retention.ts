export default `
-- The scope is '' for everything, a chain, or chain/import.
create table catena.property (name text, scope text, value text not null, primary key (name, scope));
alter table catena.cluster add property_changes integer not null default 0;

-- A pruned set keeps its row and its receipts, and nothing else.
alter table catena.import_set add pruned boolean not null default false;
`;
