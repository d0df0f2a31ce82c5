export default `
-- The server and transaction that wrote this row. Where either is no longer true, the database has come from a dump.
create table catena.origin (
  server bigint not null default (pg_control_system()).system_identifier,
  written_in xid not null default pg_current_xact_id()::xid
);
insert into catena.origin default values;
`;
