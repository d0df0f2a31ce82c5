import { Body, Controller, Get, HttpCode, Post, Put } from '@nestjs/common';
import { z } from 'zod';
import { ChainViews } from '#chains';
import { readNodes, readQueues, Versions } from '#cluster';
import {
  API_PREFIX,
  type ApplyResult,
  type NodeView,
  type ProjectSource,
  type SqlResult,
  type StatusView,
} from '#contracts';
import { Database } from '#database';
import { Projects } from '#projects';
import { readOnlyQuery } from '#records';
import { valid } from './requests.js';

const texts = z.record(z.string(), z.string());

@Controller(API_PREFIX)
export class ClusterController {
  constructor(
    private readonly database: Database,
    private readonly projects: Projects,
    private readonly chains: ChainViews,
    private readonly versions: Versions,
  ) {}

  @Put('definitions')
  apply(@Body(valid(z.strictObject({ files: texts, scripts: texts }))) source: ProjectSource): Promise<ApplyResult> {
    return this.projects.apply(source);
  }

  @Get('status')
  async status(): Promise<StatusView> {
    return {
      version: (await this.versions.latest(this.database))?.number ?? null,
      chains: await this.chains.read(),
      queues: await readQueues(this.database),
      nodes: await readNodes(this.database),
    };
  }

  @Get('nodes')
  nodes(): Promise<NodeView[]> {
    return readNodes(this.database);
  }

  @Post('sql')
  @HttpCode(200)
  sql(@Body(valid(z.strictObject({ query: z.string().min(1) }))) { query }: { query: string }): Promise<SqlResult> {
    return readOnlyQuery(this.database, query);
  }
}
