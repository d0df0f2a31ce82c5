export default `
-- Room on each page, so that recording an action's result touches no index.
create table catena.event (
  id bigint primary key generated always as identity,
  name text not null,
  queue text not null,
  record json,
  parm1 text,
  parm2 text,
  payload json,
  idempotency_key text,
  -- For an action's ctx.later: what to call in place of the event's actions.
  later json,
  created_at timestamptz not null default now(),
  due_at timestamptz not null default now(),
  state text not null default 'ready',
  undispatched boolean not null default true,
  task_id bigint,
  -- The most events that it may travel with, and whether it may share a script process.
  max_batch integer,
  alone boolean not null default false,
  done text[] not null default '{}',
  failures integer not null default 0,
  error text,
  ended_at timestamptz
) with (fillfactor = 60);
create index on catena.event (queue, due_at, id) where undispatched;
create index on catena.event (id) where error is not null;
create unique index on catena.event (name, idempotency_key) where idempotency_key is not null;

-- An action's result and its fence in one, since a round trip costs as much as most actions.
create function catena.finish_action(attempt_id bigint, events bigint[], action text, is_last boolean)
returns void language plpgsql set enable_seqscan = off as $$
declare
  finished integer;
begin
  update catena.event
  set done = case when action is null then done else done || action end, failures = 0, error = null,
    state = case when is_last then 'processed' else state end, ended_at = case when is_last then clock_timestamp() end
  where id = any(events) and state = 'ready';
  get diagnostics finished = row_count;
  if finished <> cardinality(events) then
    raise exception 'attempt % is no longer current', attempt_id using errcode = 'CT001';
  end if;
  perform catena.fence(attempt_id, 1);
end $$;

-- Made outside the script's transaction, so that it works at once.
create table catena.callback_token (
  hash bytea primary key,
  run_import bigint not null references catena.run_import,
  attempt_id bigint not null,
  used_at timestamptz,
  error text
);

-- Made inside it, so that only a script whose writes commit is waited for.
create table catena.wait (
  id bigint primary key generated always as identity,
  run_import bigint not null references catena.run_import,
  -- When a later call is due, or a token is overdue.
  due_at timestamptz,
  call json,
  token bytea unique,
  timeout_ms double precision
);
create index on catena.wait (run_import);
`;
