import type { AddressInfo } from 'node:net';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { ClusterModule, readNodeSettings, runNode, Versions } from '#cluster';
import { API_PREFIX, CatenaError, type ProjectSource } from '#contracts';
import { Database } from '#database';
import { Projects } from '#projects';
import { Log } from '#telemetry';
import { ErrorFilter } from './api/error.filter.js';
import { Tokens } from './api/tokens.js';
import { CallbacksProcessor } from './callbacks.processor.js';
import { Maintenance } from './maintenance.js';
import { Metrics } from './metrics.js';
import { OrchestratorModule } from './orchestrator.module.js';

export interface OrchestratorOptions {
  /** Applied before the API opens. */
  readProject?: (() => Promise<ProjectSource>) | undefined;
  onGeneratedToken(address: { url: string; token: string }): unknown;
}

/** Runs an orchestrator in this process until a signal stops it. */
export async function runOrchestrator(options: OrchestratorOptions): Promise<void> {
  const settings = readNodeSettings('orchestrator');
  const root = { module: OrchestratorModule, imports: [await ClusterModule.connect(settings)] };
  const app = await NestFactory.create<NestExpressApplication>(root, { logger: ['error'], bodyParser: false });
  const tokens = app.get(Tokens);
  // Ahead of the body parser, so that a stranger cannot make it read anything.
  app.use(tokens.guard);
  // Whatever type a callback claims, since `curl -d` calls JSON a form, and a failure must not be read as an empty report.
  app.useBodyParser('json', { limit: '100mb', type: ({ url = '' }) => url.startsWith(API_PREFIX) });
  app.useBodyParser('json', { limit: '100kb', type: () => true });
  app.disable('x-powered-by').set('etag', false);
  await app.useGlobalFilters(new ErrorFilter(app.get(Log))).init();

  await runNode(app, {
    async start() {
      if (options.readProject) await applyAtStart(app, options.readProject);
      app.get(CallbacksProcessor).start();
      app.get(Maintenance).start();
      await app.get(Metrics).serve();
      const token = settings.token === undefined ? await tokens.generate() : undefined;
      const { port } = (await app.listen(settings.port, settings.host)).address() as AddressInfo;
      const host = ['0.0.0.0', '::'].includes(settings.host) ? '127.0.0.1' : settings.host;
      const url = `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
      await app.get(Database).query('update catena.cluster set public_url = $1', [settings.publicUrl ?? url]);
      if (token) await options.onGeneratedToken({ url, token });
      app.get(Log).info({ url }, 'Listening');
    },
    stopTakingWork: () => app.get(CallbacksProcessor).stop(),
  });
}

/** A broken edit must not turn the next restart into the end of every schedule. */
async function applyAtStart(app: NestExpressApplication, readProject: () => Promise<ProjectSource>): Promise<void> {
  try {
    await app.get(Projects).apply(await readProject());
  } catch (error) {
    const latest = error instanceof CatenaError && (await app.get(Versions).latest(app.get(Database)));
    if (!latest) throw error;
    app.get(Log).error({ cause: error.message }, `The project was refused; version ${latest.number} stays in force`);
  }
}
