import { archiveActions } from '#contracts';
import type { Scrape } from '#telemetry';
import type { ArchiveViews } from './archive-views.js';

export async function addArchiveMetrics(scrape: Scrape, views: ArchiveViews): Promise<void> {
  const [rules, failures, migrations] = [await views.rules(), await views.failures(), await views.migrations()];
  scrape.counter(
    'archive_records',
    'Records that archive rules have acted on',
    rules.map(({ name }) => ({ rule: name })),
    { action: archiveActions },
  );
  scrape.gauge(
    'archive_failed',
    'Whether the rule has failed to archive or destroy, and not succeeded since',
    ['rule'],
    rules.map(({ name }) => [{ rule: name }, Number(failures.some(({ rule }) => rule === name))]),
  );
  scrape.gauge(
    'migration_progress_ratio',
    "The share of a table's references that have been copied",
    ['migration', 'table'],
    migrations.flatMap(({ name, tables }) =>
      tables.map(
        ({ table, state, copied, total }) =>
          [{ migration: name, table }, state === 'completed' ? 1 : copied / (total || 1)] as const,
      ),
    ),
  );
  scrape.gauge(
    'migration_idle_seconds',
    'How long an unfinished migration has got no further',
    ['migration', 'state'],
    migrations
      .filter(({ state }) => state !== 'completed')
      .map(({ name, state, idleSeconds }) => [{ migration: name, state }, idleSeconds]),
  );
}
