import { setFlagsFromString } from 'node:v8';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ChainsModule, ImportSteps } from '#chains';
import {
  AttemptRunner,
  ClusterModule,
  NodeLease,
  QueueConsumers,
  readNodeSettings,
  runNode,
  TaskHandlers,
} from '#cluster';
import { EventBatches } from '#events';
import { Scrape, serveMetrics } from '#telemetry';

@Module({ imports: [ChainsModule], providers: [EventBatches, QueueConsumers] })
class WorkerModule {}

/** Runs a worker in this process until a signal stops it. */
export async function runWorker(): Promise<void> {
  // V8 otherwise guesses that parsed rows are long-lived, and a large import then spends a third of its time collecting them.
  setFlagsFromString('--no-allocation-site-pretenuring');
  const settings = readNodeSettings('worker');
  const root = { module: WorkerModule, imports: [await ClusterModule.connect(settings)] };
  const app = await NestFactory.createApplicationContext(root, { logger: ['error'] });
  for (const [kind, handler] of Object.entries(app.get(ImportSteps).handlers()))
    app.get(TaskHandlers).set(kind, handler);

  const batches = app.get(EventBatches);
  app.get(TaskHandlers).set('events', (attempt) => batches.run(attempt));

  async function scrape(): Promise<Scrape> {
    if (!app.get(NodeLease).identity) throw new Error('This worker does not hold its node lock.');
    const metrics = new Scrape();
    const running = app.get(AttemptRunner).attemptsRunning;
    metrics.gauge(
      'node_attempts_running',
      'Attempts running on this worker',
      ['node'],
      [[{ node: settings.name }, running]],
    );
    return metrics;
  }

  const consumers = app.get(QueueConsumers);
  await runNode(app, {
    async start() {
      if (settings.metricsPort !== undefined) await serveMetrics(settings.host, settings.metricsPort, scrape);
      consumers.start();
    },
    stopTakingWork: () => consumers.stop(),
  });
}
