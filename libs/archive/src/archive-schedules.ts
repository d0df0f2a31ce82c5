import { Injectable } from '@nestjs/common';
import { Versions } from '#cluster';
import { Database } from '#database';
import { dueTick } from '#definitions';
import { ArchiveJobs } from './archive-jobs.js';
import { ArchiveViews } from './archive-views.js';
import { hasExpired } from './destroy-records.js';

const REST_AFTER_FAILURE_MS = 300_000;

@Injectable()
export class ArchiveSchedules {
  private readonly upSince = new Date();

  constructor(
    private readonly database: Database,
    private readonly versions: Versions,
    private readonly jobs: ArchiveJobs,
    private readonly views: ArchiveViews,
  ) {}

  /** A tick is spent in the transaction that starts its job. */
  async startDueRules(): Promise<void> {
    const DUE = 'select name, next_run_at as due, now() from catena.archive_rule where next_run_at <= now()';
    if ((await this.database.query(DUE)).length === 0) return;
    await this.database.transaction('archive-job', async (tx) => {
      const { bundle } = await this.versions.hold(tx);
      for (const { name, due, now } of await tx.query<{ name: string; due: Date; now: Date }>(
        `${DUE} for update skip locked`,
      )) {
        const rule = bundle.archive.get(name)!;
        const { fires, next } = dueTick(rule.schedule!, due, now, this.upSince);
        await tx.query('update catena.archive_rule set next_run_at = $2 where name = $1', [name, next]);
        if (fires) await this.jobs.enqueue(tx, bundle, rule, 'archive');
      }
    });
  }

  /** `destroyAfter` holds whether or not the rule has a schedule. */
  async destroyExpired(): Promise<void> {
    const bundle = (await this.versions.latest(this.database))?.bundle;
    for (const rule of bundle?.archive.values() ?? []) {
      if (!(await hasExpired(this.database, bundle!, rule))) continue;
      const failure = (await this.views.failures()).find((each) => each.rule === rule.name);
      if (!failure || failure.ageMs > REST_AFTER_FAILURE_MS) await this.jobs.start(rule.name, 'destroy');
    }
  }
}
