/**
 * The statements between one import and the next are functions, since a function keeps its plans and sees a new
 * snapshot after each lock. A kept plan must not depend on how small a table was when it was made.
 */
const FUNCTION = 'language plpgsql set enable_seqscan = off';

export default `
create function catena.enqueue(
  kind text, queue text, thread text, restart text, max_restarts integer, run_import bigint, labels jsonb, payload json,
  callback text, phase text, out task bigint, out attempt bigint
) ${FUNCTION} as $$
begin
  insert into catena.task (kind, queue, thread, restart, max_restarts, run_import, labels, payload, callback)
  values (kind, queue, thread, restart, max_restarts, run_import, labels, payload, callback) returning id into task;
  insert into catena.attempt (task_id, phase) values (task, phase) returning id into attempt;
end $$;

-- Null where the attempt is taken, revoked or not yet due, or the node is counted dead.
create function catena.claim(attempt_id bigint, claimant integer) returns json ${FUNCTION} as $$
declare a catena.attempt;
begin
  perform from catena.node where id = claimant and left_at is null for share;
  if not found then return null; end if;
  select * into a from catena.attempt where id = attempt_id for no key update skip locked;
  if not found or a.node_id is not null or a.outcome is not null or a.due_at > now() then return null; end if;
  update catena.attempt set node_id = claimant, started_at = clock_timestamp(), progressed_at = clock_timestamp()
  where id = attempt_id;
  return (select to_json(claim) from (
    select a.id::text, t.id::text as task, t.kind, t.thread, t.run_import::text as "runImport", t.queue, t.labels, t.payload,
      a.from_beginning as "fromBeginning", catena.property_revision() as "propertyRevision",
      (select count(*) from catena.attempt e where e.task_id = t.id and e.outcome = 'retried' and e.reached = a.reached) as retries
    from catena.task t where t.id = a.task_id) claim);
end $$;

-- Grows whenever a property is set or unset, or a project is applied.
create function catena.property_revision() returns integer language sql stable
return (select property_changes + (select coalesce(max(id), 0) from catena.version) from catena.cluster);

-- Gives no row where the attempt had already ended; otherwise its queue, and the callback if it made one.
create function catena.end_attempt(attempt_id bigint, how text, why text, result json, is_last boolean, callbacks text)
returns table (queue text, task bigint, attempt bigint) ${FUNCTION} as $$
declare a catena.attempt; t catena.task;
begin
  select * into a from catena.attempt where id = attempt_id for no key update;
  if not found or a.outcome is not null then return; end if;
  update catena.attempt set outcome = how, message = why, ended_at = clock_timestamp(), progressed_at = clock_timestamp()
  where id = attempt_id;
  select * into t from catena.task where id = a.task_id;
  queue := t.queue;
  if a.node_id is not null and t.queue <> callbacks then
    insert into catena.tally values ('attempts', jsonb_build_object('queue', t.queue, 'thread', t.thread, 'outcome', how), 1);
  end if;
  if is_last and t.callback is not null and how <> 'cancelled' and (how <> 'succeeded' or t.run_import is not null) then
    select * into task, attempt from catena.enqueue(
      t.callback, callbacks, 'scheduler', 'checkpoint', null, null, t.labels,
      json_build_object('task', t.id::text, 'runImport', t.run_import::text, 'outcome', how,
                        'message', coalesce(why, ''), 'result', coalesce(result, '{}')),
      null, null);
  end if;
  return next;
end $$;

-- A run's imports change only under its chain's lock, so their revisions commit in order.
create sequence catena.import_revision;
alter table catena.run_import add revision bigint not null default nextval('catena.import_revision');
create index on catena.run_import (run_id, revision);
create function catena.revise_import() returns trigger language plpgsql as $$
begin
  new.revision := nextval('catena.import_revision');
  return new;
end $$;
create trigger revise before update of state, step, task_id, reason, passed_over, reruns on catena.run_import
for each row execute function catena.revise_import();

-- Takes the chain's lock, and gives the run with those of its imports that have changed since a revision.
create function catena.lock_run(wanted bigint, since bigint) returns json ${FUNCTION} as $$
begin
  perform from catena.chain where name = (select chain from catena.run where id = wanted) for no key update;
  return (select to_json(locked) from (
    select r.id::text, chain, version, state, only_import as only, dry_run as "dryRun", array(
      select i from (
        select id::text, name, state, step, task_id::text as task, reason, passed_over as "passedOver", reruns, revision
        from catena.run_import where run_id = wanted and revision > since) i) as changed
    from catena.run r where r.id = wanted) locked);
end $$;

-- With labels, the import is counted as one that has succeeded.
create function catena.update_import(
  import_id bigint, new_state text, new_step text, task bigint, new_reason text, is_passed_over boolean, new_reruns integer,
  new_message text, labels jsonb
) returns void ${FUNCTION} as $$
declare seconds float8;
begin
  update catena.run_import set state = new_state, step = new_step, task_id = task, reason = new_reason,
    passed_over = is_passed_over, reruns = new_reruns, message = new_message,
    started_at = case when new_state = 'running' then coalesce(started_at, clock_timestamp())
                      when new_state <> 'pending' then started_at end,
    ended_at = case when new_state not in ('pending', 'running', 'waiting') then clock_timestamp() end
  where id = import_id returning greatest(extract(epoch from ended_at - started_at), 0) into seconds;
  if labels is not null then
    insert into catena.tally values ('imports', labels, 1), ('import_seconds', labels, seconds);
  end if;
end $$;

-- Which of the orchestrator's loops have anything to look at.
create function catena.pending_work(events_within_ms integer) returns json ${FUNCTION} as $$
begin
  return json_build_object(
    'redelivery', exists (select from catena.attempt where outcome is null and node_id is null),
    'stalls', (select id from catena.run_import
               where state = 'running' or reason in ('no_progress', 'no_worker') order by id limit 1) is not null,
    'waits', (select id from catena.run_import
              where state = 'waiting' or reason = 'callback_overdue' order by id limit 1) is not null,
    'events', (select min(first.due_at) from catena.queue q, lateral (
                 select due_at from catena.event where undispatched and queue = q.name order by due_at limit 1) first)
              < now() + events_within_ms * interval '1 ms',
    'schedules', (select min(next_run_at) from catena.chain) <= now(),
    'archive', (select min(next_run_at) from catena.archive_rule) <= now());
end $$;
`;
