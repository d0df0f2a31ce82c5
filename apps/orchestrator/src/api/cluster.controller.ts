import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { ChainViews } from '#chains';
import { readNodes, readQueues, Versions } from '#cluster';
import { Database } from '#database';
import { Projects } from '#projects';
import { LiveChanges } from './live/live-changes.js';
import { openApiDocument } from './routing/openapi.js';
import { RouteTable } from './routing/route-table.js';
import * as replies from './routing/replies.js';
import { type Call, Route } from './routing/route.js';

const texts = z.record(z.string(), z.string());
const project = z.strictObject({ files: texts, scripts: texts });

@Controller()
export class ClusterController {
  constructor(
    private readonly database: Database,
    private readonly projects: Projects,
    private readonly chains: ChainViews,
    private readonly versions: Versions,
    private readonly live: LiveChanges,
    private readonly table: RouteTable,
  ) {}

  @Route('PUT /definitions', 'admin', 'Apply a project', { body: project, maxBytes: 100 << 20, reply: replies.applied })
  apply({ input }: Call<typeof project>) {
    return this.projects.apply(input);
  }

  @Route('GET /status', 'viewer', 'Show chains, queues and nodes', { reply: replies.status })
  async status() {
    return {
      version: (await this.versions.latest(this.database))?.number ?? null,
      chains: await this.chains.read(),
      queues: await readQueues(this.database),
      nodes: await readNodes(this.database),
    };
  }

  @Route('GET /nodes', 'viewer', 'List the living nodes', { reply: z.array(replies.node) })
  nodes() {
    return readNodes(this.database);
  }

  @Route('GET /queues', 'viewer', 'List queues', { reply: z.array(replies.queue) })
  queues() {
    return readQueues(this.database);
  }

  @Route('GET /changes', 'viewer', 'Follow changes, as server-sent events', { produces: 'text/event-stream' })
  changes({ caller, response }: Call) {
    this.live.open(caller, response);
  }

  @Route('GET /openapi.json', 'viewer', 'Describe this API', { reply: z.looseObject({}) })
  describe() {
    return openApiDocument(this.table.routes);
  }
}
