import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { ArchiveJobs, ArchiveViews, Migrations } from '#archive';
import { archiveActions, CatenaError } from '#contracts';
import { name, text } from './routing/requests.js';
import { type Call, Route } from './routing/route.js';

const [maybeText, count] = [z.string().nullable(), z.int()];

const job = z.object({
  id: z.string(),
  rule: z.string(),
  kind: z.enum(['archive', 'count', 'restore', 'destroy']),
  state: z.enum(['queued', 'running', 'succeeded', 'failed']),
  message: maybeText,
  createdAt: z.string(),
  endedAt: maybeText,
  counts: z.array(z.object({ table: z.string(), action: z.enum(archiveActions), records: count })),
  conflictCount: count,
  conflicts: z.array(z.object({ table: z.string(), id: z.string(), message: z.string() })),
});

const rule = z.object({
  name: z.string(),
  table: z.string(),
  where: z.string(),
  references: z.enum(['retain', 'display']),
  schedule: maybeText,
  nextRunAt: maybeText,
  destroyAfter: maybeText,
  jobs: z.array(job),
});

const migration = z.object({
  name: z.string(),
  kind: z.enum(['archive', 'field']),
  state: z.enum(['waiting', 'migrating', 'unsettled', 'failed', 'completed']),
  message: maybeText,
  plannedAt: z.string(),
  completedAt: maybeText,
  idleSeconds: z.number(),
  tables: z.array(
    z.object({
      table: z.string(),
      state: z.enum(['waiting', 'migrating', 'completed']),
      copied: count,
      total: count.nullable(),
    }),
  ),
  unsettled: z.array(z.object({ value: z.string(), records: count, matches: count })),
});

const runRequest = z.strictObject({ dryRun: z.boolean().optional() });
const restoreRequest = z.strictObject({
  where: z
    .string()
    .regex(/^[^\0]{1,10000}$/)
    .optional(),
  record: text.optional(),
});
const retryRequest = z.strictObject({ name: name.optional() });

@Controller()
export class ArchiveController {
  constructor(
    private readonly jobs: ArchiveJobs,
    private readonly migrations: Migrations,
    private readonly views: ArchiveViews,
  ) {}

  @Route('GET /archive/rules', 'viewer', 'List the archive rules, with their latest jobs', { reply: z.array(rule) })
  rules() {
    return this.views.rules();
  }

  @Route('POST /archive/rules/:rule/run', 'operator', 'Archive, or count, what a rule matches', {
    body: runRequest,
    reply: job,
    status: 201,
  })
  async run({ params, input }: Call<typeof runRequest>) {
    return this.views.job(await this.jobs.start(params.rule, input.dryRun ? 'count' : 'archive'));
  }

  @Route('POST /archive/rules/:rule/restore', 'operator', "Restore a rule's records; `where` is for admins", {
    body: restoreRequest,
    reply: job,
    status: 201,
  })
  async restore({ params, input, caller }: Call<typeof restoreRequest>) {
    // It is SQL, and runs with all of Catena's rights.
    if (input.where !== undefined && caller.role !== 'admin')
      throw new CatenaError('forbidden', 'Only an admin may restore by a condition.');
    return this.views.job(await this.jobs.start(params.rule, 'restore', input));
  }

  @Route('GET /archive/jobs/:job', 'viewer', "Show an archive job's progress", { reply: job })
  job({ params }: Call) {
    return this.views.job(params.job);
  }

  @Route('GET /migrations', 'viewer', 'List the reference migrations', { reply: z.array(migration) })
  listMigrations() {
    return this.views.migrations();
  }

  @Route('POST /migrations/retry', 'operator', 'Try one unfinished migration again now, or all', {
    body: retryRequest,
    reply: z.array(migration),
  })
  async retry({ input }: Call<typeof retryRequest>) {
    await this.migrations.retry(input.name);
    return this.views.migrations();
  }
}
