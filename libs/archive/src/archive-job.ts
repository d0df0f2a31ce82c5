import type { Attempt, Versions } from '#cluster';
import type { ArchiveCount, ArchiveJobView, RestoreRequest } from '#contracts';
import type { Queryable } from '#database';
import type { ArchiveRule, Bundle } from '#definitions';
import { addTallies } from '#telemetry';
import { inRounds } from './in-rounds.js';

export interface JobPayload extends RestoreRequest {
  rule: string;
  kind: ArchiveJobView['kind'];
}

/** An attempt at an archive rule's task. It keeps no place: what has moved no longer matches. */
export class ArchiveJob {
  readonly payload: JobPayload;

  constructor(
    readonly attempt: Attempt,
    private readonly versions: Versions,
  ) {
    this.payload = attempt.claim.payload as JobPayload;
  }

  /** Each round sees the rule as it is defined by then. */
  inRounds(round: (bundle: Bundle, rule: ArchiveRule, inOrder: Queryable) => Promise<'more' | 'done'>): Promise<void> {
    return inRounds(this.attempt, this.versions, (bundle, inOrder) => {
      const rule = bundle.archive.get(this.payload.rule);
      if (!rule) throw new Error(`The project no longer has the archive rule ${this.payload.rule}.`);
      return round(bundle, rule, inOrder);
    });
  }

  /** Commits with the records that it counts. */
  async count(tx: Queryable, counts: ArchiveCount[]): Promise<void> {
    const { rule, kind } = this.payload;
    await tx.query(
      `insert into catena.archive_count as c
       select $1, "table", action, sum(records) from json_to_recordset($2) each ("table" text, action text, records bigint)
       where records > 0 group by 2, 3 order by 2, 3
       on conflict (job, table_name, action) do update set records = excluded.records + ${kind === 'count' ? 0 : 'c.records'}`,
      [this.attempt.claim.task, JSON.stringify(counts)],
    );
    if (kind === 'count') return;
    await addTallies(
      tx,
      ...counts.map(({ action, records }) => ({
        name: 'archive_records' as const,
        labels: { rule, action },
        amount: records,
      })),
    );
  }
}
