import type { RowCounts, RunState } from '#contracts';

/** What must come out the same, whatever the faults. */
export interface Results {
  /** Each table's records as text, with references given by their targets' keys. */
  records: Record<string, string[]>;
  counts: Record<string, RowCounts>;
  /** Each rejected or skipped row, by import, line and reason. */
  unloaded: string[];
}

export interface UserScript {
  import: string;
  /** Counted from the file that the script appends to. */
  entries: number;
  abandonedAttempts: number;
  /** The times that `onAbandon` may run it again, before the run stalls. */
  reruns: number;
}

/** Times are microseconds on the database's clock. */
export interface ImportTimes {
  import: string;
  after: string[];
  firstClaimedAt: number | null;
  /** When the callback of its last task was handled, if that task succeeded. */
  completedAt: number | null;
}

export interface Ending {
  state: RunState;
  /** `catena_chain_stalled` at each stall that needed a person. */
  stallGauges: (number | undefined)[];
  finalGauge: number | undefined;
}

/** Rows are compared as a multiset, since in a table with no key a second copy is the fault to find. */
export function compareRows(what: string, expected: string[], observed: string[]): string[] {
  const surplus = new Map<string, number>();
  for (const row of observed) surplus.set(row, (surplus.get(row) ?? 0) + 1);
  for (const row of expected) surplus.set(row, (surplus.get(row) ?? 0) - 1);
  return Object.entries({ 'too many': 1, missing: -1 }).flatMap(([how, sign]) => {
    const rows = [...surplus].filter(([, count]) => count * sign > 0);
    const total = rows.reduce((sum, [, count]) => sum + count * sign, 0);
    return total === 0 ? [] : [`${what}: ${total} ${how}, such as ${rows[0]![0]}`];
  });
}

export function compareResults(undisturbed: Results, observed: Results): string[] {
  const counts = ({ counts }: Results, name: string): string => JSON.stringify(counts[name]);
  return [
    ...Object.entries(undisturbed.records).flatMap(([table, rows]) =>
      compareRows(`records of ${table}`, rows, observed.records[table] ?? []),
    ),
    ...Object.keys(undisturbed.counts)
      .filter((name) => counts(undisturbed, name) !== counts(observed, name))
      .map((name) => `counts of ${name}: ${counts(observed, name)}, not ${counts(undisturbed, name)}`),
    ...compareRows('rows not loaded', undisturbed.unloaded, observed.unloaded),
  ];
}

/** A script and its `later` calls count as one entry, and each call that was made again as one more. */
export const countEntries = (calls: string[]): number => calls.length - Math.max(new Set(calls).size - 1, 0);

/** Each entry after the first needs both an abandoned attempt and somebody who asked. */
export function checkEntries(scripts: UserScript[], resumes: number): string[] {
  return scripts.flatMap(({ import: name, entries, abandonedAttempts, reruns }) => {
    const allowed = Math.min(1 + abandonedAttempts, (1 + resumes) * (1 + reruns));
    if (entries >= 1 && entries <= allowed) return [];
    return [
      `the script of ${name} was entered ${entries} times, with ${abandonedAttempts} attempts abandoned and ${resumes} requests to resume`,
    ];
  });
}

export function checkOrder(imports: ImportTimes[]): string[] {
  return imports.flatMap(({ import: child, after, firstClaimedAt }) =>
    after
      .filter((parent) => {
        const completedAt = imports.find((each) => each.import === parent)?.completedAt ?? Infinity;
        return firstClaimedAt !== null && firstClaimedAt < completedAt;
      })
      .map((parent) => `${child} started before the callback of ${parent}`),
  );
}

/** Every stall was resumed, so the run must have come to the end that an undisturbed one does. */
export function checkEnding({ state, stallGauges, finalGauge }: Ending): string[] {
  const problems = stallGauges
    .filter((gauge) => gauge !== 1)
    .map((gauge) => `it stalled while catena_chain_stalled was ${gauge ?? 'missing'}`);
  if (state !== 'succeeded') problems.push(`it was left in the state ${state}`);
  else if (finalGauge !== 0) problems.push(`it succeeded, yet catena_chain_stalled is ${finalGauge ?? 'missing'}`);
  return problems;
}
