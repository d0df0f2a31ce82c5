import { settle } from '../../drill/wait.js';
import type { Rig } from '../rig/rig.js';
import { ERRANDS } from '../scenarios.js';
import { compareRows } from './invariants.js';

/** Errands are cancelled at any moment, so they have no undisturbed twin: their records must match their receipts. */
export async function checkErrands(rig: Rig): Promise<string[]> {
  const unfinished = await settle(
    () =>
      rig.query<{ id: string; chain: string; state: string }>(
        `select id, chain, state from catena.run where chain = any($1) and state not in ('succeeded', 'cancelled', 'superseded')`,
        [ERRANDS],
      ),
    (runs) => runs.length === 0,
  );
  const problems = unfinished.map(({ id, chain, state }) => `Run ${id} of ${chain} was left in the state ${state}.`);
  for (const table of ERRANDS) {
    const [sums] = await rig.query<{ records: string; inserted: string }>(
      `select (select count(*) from ${table}) as records, coalesce(sum(inserted - coalesce(reverted, 0)), 0) as inserted
       from catena.receipt join catena.import_set s on s.id = import_set
       join catena.run_import i on i.id = s.run_import join catena.run r on r.id = i.run_id
       where s.table_name = $1 and not r.dry_run`,
      [table],
    );
    const { records, inserted } = sums!;
    if (records !== inserted) problems.push(`${table} has ${records} records, yet its runs count ${inserted}.`);
  }
  return [...problems, ...(await checkErrandEvents(rig))];
}

/** One effect for each real run that succeeded, and for each key under which the API queued an event that still stands. */
async function checkErrandEvents(rig: Rig): Promise<string[]> {
  const effects = async (sql: string): Promise<string[]> =>
    (await rig.query<{ effect: string }>(sql)).map(({ effect }) => effect);
  const compare = async (): Promise<string[]> =>
    compareRows(
      "effects of errands' events",
      await effects(`select 'chain.succeeded ' || id as effect from catena.run where state = 'succeeded' and not dry_run
                     union select 'errand ' || parm2 from catena.event where name = 'errand' and state <> 'cancelled'`),
      await effects('select effect from errand_effect'),
    );
  return settle(compare, (problems) => problems.length === 0);
}
