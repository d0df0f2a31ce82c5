import { expect, test } from 'vitest';
import { Scrape } from './scrape.js';

test('a counter has each series of its subjects from the start, and none of any other', async () => {
  const scrape = new Scrape([
    { name: 'runs', labels: { outcome: 'failed', chain: 'nightly' }, amount: 2 },
    { name: 'runs', labels: { outcome: 'failed', chain: 'removed' }, amount: 5 },
    { name: 'stalls', labels: { outcome: 'succeeded', chain: 'nightly' }, amount: 7 },
  ]);
  scrape.counter('runs', 'Runs', [{ chain: 'nightly' }], { outcome: ['succeeded', 'failed'] });
  expect((await scrape.registry.metrics()).match(/^catena_.*/gm)).toEqual([
    'catena_runs_total{chain="nightly",outcome="succeeded"} 0',
    'catena_runs_total{chain="nightly",outcome="failed"} 2',
  ]);
});
