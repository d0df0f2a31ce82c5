export default `
-- A record holds the fingerprint of the row that wrote it. Here are those of other imports' rows, which would change
-- nothing for as long as the record's xmin is the one named.
create table catena.agreement (
  supplier integer,
  record_id uuid,
  record_xmin xid not null,
  fingerprint bytea not null,
  primary key (supplier, record_id)
);
`;
