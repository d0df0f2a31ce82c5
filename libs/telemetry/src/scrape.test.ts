import { Counter, Gauge, Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { Scrape } from './scrape.js';

test('a scrape reads as prom-client would write it', async () => {
  const chain = 'a "b"\\\n';
  const scrape = new Scrape([{ name: 'runs', labels: { outcome: 'failed', chain }, amount: 2 }]);
  scrape.gauge('paused', 'Paused', ['chain'], [[{ chain }, 0.5]]);
  scrape.gauge('plain', 'Plain', [], [[{}, 3]]);
  scrape.counter('runs', 'Runs', [{ chain }], { outcome: ['succeeded', 'failed'] });

  const registry = new Registry();
  const registers = [registry];
  new Gauge({ name: 'catena_paused', help: 'Paused', labelNames: ['chain'], registers }).set({ chain }, 0.5);
  new Gauge({ name: 'catena_plain', help: 'Plain', registers }).set(3);
  const runs = new Counter({ name: 'catena_runs_total', help: 'Runs', labelNames: ['chain', 'outcome'], registers });
  runs.inc({ chain, outcome: 'succeeded' }, 0);
  runs.inc({ chain, outcome: 'failed' }, 2);
  expect(scrape.text).toBe(`\n${await registry.metrics()}`);
});
