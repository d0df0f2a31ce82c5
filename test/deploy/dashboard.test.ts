import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { Database } from '#database';
import { readProject } from '#definitions';
import { freePort, startNode } from '#local-stack';
import { hangingScript, runAtRest } from '../../drills/drill/observe.js';
import { startOnProcesses } from '../../drills/drill/on-processes.js';
import { makeWorkspace } from '../../drills/drill/workspace.js';
import { requireProgram, startPrometheus, type Sample } from './prometheus.js';

interface Panel {
  type: string;
  title: string;
  gridPos: { x: number; y: number; w: number; h: number };
  targets?: { expr: string; legendFormat?: string }[];
}

const root = fileURLToPath(new URL('../..', import.meta.url));
const { panels } = JSON.parse(readFileSync(join(root, 'deploy/grafana/dashboards/catena.json'), 'utf8')) as {
  panels: Panel[];
};
const PATIENCE = { timeout: 20_000, interval: 200 };

test('no two panels overlap', () => {
  const cells = panels.flatMap(({ gridPos: { x, y, w, h } }) =>
    Array.from({ length: w * h }, (_, i) => `${x + (i % w)},${y + Math.floor(i / w)}`),
  );
  expect(new Set(cells).size).toBe(cells.length);
});

test('every panel has data, and the stall shows, while a real run is stalled', { timeout: 90_000 }, async (context) => {
  requireProgram(context, 'prometheus');
  const workspace = await makeWorkspace(root);
  context.onTestFinished(() => workspace.remove());
  const cluster = await startOnProcesses(workspace);
  context.onTestFinished(() => cluster.stop(), 60_000);
  const { api } = cluster;

  const workerPort = await freePort();
  // One orchestrator under two jobs stands for two replicas, which no panel may add up.
  const orchestrator = [new URL(cluster.metricsUrl).host];
  const prometheus = await startPrometheus(workspace.dir, {
    'catena-orchestrator': orchestrator,
    'second-replica': orchestrator,
    'catena-worker': [`127.0.0.1:${workerPort}`],
  });
  context.onTestFinished(() => prometheus.stop());

  await vi.waitFor(async () => expect(await prometheus.query('up == 1')).toHaveLength(2), PATIENCE);

  const project = await readProject(workspace.projectDir);
  const yaml = `${project.files['catena.yaml']}
events:
  works: { actions: [works.js] }
  fails: { actions: [{ script: fails.js, retries: 0 }] }
include: memos.yaml`;
  const memos = (topic: string) => `
tables:
  topic: { fields: { name: text } }
  memo: { fields: { topic: ${topic} } }
archive:
  old: { table: memo, where: 'false' }`;
  const actions = {
    'works.js': 'export default () => {};',
    'fails.js': 'export default () => { throw new Error("No."); };',
  };
  const apply = (topic: string) =>
    api.apply({
      files: { 'catena.yaml': yaml, 'memos.yaml': memos(topic) },
      scripts: { ...project.scripts, ...actions },
    });
  await apply('text');
  // A value that matches nothing keeps a migration unfinished.
  const database = new Database(cluster.databaseUrl);
  await database.query(`insert into memo (topic) values ('unknown')`).finally(() => database.close());
  await apply('{ references: topic }');
  // A sample's time is that of its scrape's start. At any later moment the newest may be one that has read the events.
  const [before] = await vi.waitFor(async () => {
    const times = await prometheus.query('max(timestamp(catena_events_total))');
    expect(times).toHaveLength(1);
    return times;
  }, PATIENCE);

  /** Fills in the variables as Grafana would, with one interval that reaches back to that sample. */
  function ask(expr: string): Promise<Sample[]> {
    const now = Date.now();
    const interval = `${now - Math.round(before!.value * 1000)}ms`;
    return prometheus.query(
      expr.replaceAll('$chain', '.+').replaceAll('$__rate_interval', '1m').replaceAll('$__interval', interval),
      now,
    );
  }
  function shownBy(title: string): Promise<Sample[]> {
    const expr = panels.find((panel) => panel.title.startsWith(title))?.targets?.[0]?.expr;
    if (expr === undefined) throw new Error(`No panel is called ${title}.`);
    return ask(expr);
  }

  for (const name of ['works', 'fails']) await api.queueEvent({ name });

  async function stall(): Promise<string> {
    const { id } = await api.start('abandon', {});
    await cluster.killWorker(await hangingScript(api, id));
    expect((await runAtRest(api, id)).state).toBe('stalled');
    return id;
  }
  const resumed = await api.resume(await stall(), {});
  expect((await runAtRest(api, resumed.id)).state).toBe('succeeded');
  await stall();

  // The local cluster's own workers serve no metrics. This one joins late, so that no kill can fall on it.
  const worker = startNode({
    role: 'worker',
    bin: join(root, 'dist/apps/cli/src/main.js'),
    logFile: join(workspace.dir, 'scraped-worker.log'),
    env: {
      DATABASE_URL: cluster.databaseUrl,
      REDIS_URL: cluster.redisUrl,
      CATENA_DATA_DIR: workspace.dataDir,
      CATENA_METRICS_PORT: String(workerPort),
    },
  });
  context.onTestFinished(() => worker.stop('SIGKILL'));

  await vi.waitFor(async () => {
    expect(await shownBy('Stalled chains')).toEqual([{ labels: {}, value: 1 }]);
    expect(await shownBy('Stalls: which chain')).toEqual([
      { labels: { chain: 'abandon', import: 'parent', reason: 'abandoned' }, value: expect.any(Number) },
    ]);
    expect(await shownBy('Restarts against abandons')).toEqual(
      expect.arrayContaining([
        { labels: { outcome: 'abandoned' }, value: 2 },
        { labels: { outcome: 'restarted' }, value: 0 },
      ]),
    );

    expect(await shownBy('Events in error')).toEqual(
      expect.arrayContaining([
        { labels: { event: 'fails' }, value: 1 },
        { labels: { event: 'works' }, value: 0 },
      ]),
    );

    const faults: string[] = [];
    for (const { title, targets = [] } of panels.filter(({ type }) => type !== 'row')) {
      if (targets.length === 0) faults.push(`${title}: no query`);
      for (const { expr, legendFormat = '' } of targets) {
        const samples = await ask(expr);
        if (!samples.some(({ value }) => Number.isFinite(value))) faults.push(`${title}: no data from ${expr}`);
        for (const [, label = ''] of legendFormat.matchAll(/\{\{(\w+)\}\}/g)) {
          if (!samples.every(({ labels }) => label in labels)) faults.push(`${title}: no label ${label}`);
        }
      }
    }
    expect(faults).toEqual([]);
  }, PATIENCE);
});
