import { pipeline } from 'node:stream/promises';
import { Body, Controller, Get, HttpCode, Param, Post, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { RunControl, type RunFilter, RunViews } from '#chains';
import {
  API_PREFIX,
  type LogEntry,
  type Page,
  type RejectedRow,
  type RejectGroup,
  type ResumeRequest,
  runStates,
  type RunSummary,
  type RunView,
} from '#contracts';
import { Database } from '#database';
import { readRejectedRows, readRejectGroups, rejectsAsCsv } from '#imports';
import { readRunLog } from '#telemetry';
import { id, limit, name, valid } from './requests.js';

const runFilter = z.object({
  chain: name.optional(),
  state: z.enum(runStates).optional(),
  cursor: id.optional(),
  limit,
});
const waiting = z.object({ wait: z.coerce.number().min(0).max(30_000).default(0) });
const resumeRequest = z.strictObject({
  from: name.optional(),
  skip: z.boolean().optional(),
  latest: z.boolean().optional(),
});
const ofImport = z.object({ import: name.optional() });
const logFilter = ofImport.extend({ cursor: id.optional(), limit });
const rejectFilter = ofImport.extend({
  cursor: z
    .string()
    .regex(/^\d{1,15}-\d{1,9}$/)
    .optional(),
  limit,
});

type OfImport = z.infer<typeof ofImport>;
type PageOfImport = z.infer<typeof logFilter>;

@Controller(`${API_PREFIX}/runs`)
export class RunsController {
  constructor(
    private readonly database: Database,
    private readonly control: RunControl,
    private readonly runs: RunViews,
  ) {}

  @Get()
  list(@Query(valid(runFilter)) filter: RunFilter): Promise<Page<RunSummary>> {
    return this.runs.list(filter);
  }

  @Get(':run')
  async show(
    @Param('run', valid(id)) run: string,
    @Query(valid(waiting)) { wait }: { wait: number },
  ): Promise<RunView> {
    if (wait > 0) await this.runs.waitUntilSettled(run, wait);
    return this.runs.show(run);
  }

  @Post(':run/resume')
  @HttpCode(200)
  async resume(
    @Param('run', valid(id)) run: string,
    @Body(valid(resumeRequest)) request: ResumeRequest,
  ): Promise<RunView> {
    await this.control.resume(run, request);
    return this.runs.show(run);
  }

  @Post(':run/cancel')
  @HttpCode(200)
  async cancel(@Param('run', valid(id)) run: string): Promise<RunView> {
    await this.control.cancel(run);
    return this.runs.show(run);
  }

  @Get(':run/logs')
  async logs(
    @Param('run', valid(id)) run: string,
    @Query(valid(logFilter)) filter: PageOfImport,
  ): Promise<Page<LogEntry>> {
    await this.runs.assertExists(run, filter.import);
    const items = await readRunLog(this.database, run, filter);
    return { items, next: items.length === filter.limit ? items.at(-1)!.id : null };
  }

  @Get(':run/rejects')
  async rejects(
    @Param('run', valid(id)) run: string,
    @Query(valid(ofImport)) filter: OfImport,
  ): Promise<RejectGroup[]> {
    await this.runs.assertExists(run, filter.import);
    return readRejectGroups(this.database, run, filter.import);
  }

  @Get(':run/rejects/rows')
  async rejectedRows(
    @Param('run', valid(id)) run: string,
    @Query(valid(rejectFilter)) filter: PageOfImport,
  ): Promise<Page<RejectedRow>> {
    await this.runs.assertExists(run, filter.import);
    return readRejectedRows(this.database, run, filter);
  }

  @Get(':run/rejects/csv')
  async rejectsCsv(
    @Param('run', valid(id)) run: string,
    @Query(valid(ofImport)) filter: OfImport,
    @Res() response: Response,
  ): Promise<void> {
    await this.runs.assertExists(run, filter.import);
    const csv = await rejectsAsCsv(this.database, run, filter.import);
    await pipeline(csv, response.type('text/csv; charset=utf-8'));
  }
}
