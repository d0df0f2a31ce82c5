export default `
-- Pieces of one import's work, for any worker to take. Whoever holds a row's lock is working on it.
-- Unlogged, since a lost share is simply done again.
create unlogged table catena.share (
  task_id bigint,
  key text,
  run_import bigint not null,
  -- The attempt that wants it.
  lead bigint not null,
  position integer not null,
  input text,
  output text,
  primary key (task_id, key)
);
alter table catena.share alter input set storage external, alter output set storage external;
create index on catena.share (lead, position) where output is null;
`;
