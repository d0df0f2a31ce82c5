import type { Attempt, Ending } from '#cluster';
import { type Layout, SourceError } from '#sources';
import { ImportPlan } from './import-plan.js';
import { ImportSet } from './import-set.js';
import { discardImportSet } from './import-set-summary.js';
import { type Loaded, loadImportSet } from './load-import-set.js';
import { type ImportJob, openSource } from './open-source.js';
import { scanImportSet } from './scan-import-set.js';
import { takeBackImportSets } from './take-back-import-sets.js';
import { transform } from './transform.js';

/** One attempt at an import: load the source unless an earlier attempt has, then write what is left to write. */
export async function runImport(attempt: Attempt, job: ImportJob): Promise<Ending> {
  try {
    const loaded = await findOrLoad(attempt, job);
    if (!loaded) return { kind: 'hand-over' };
    const { set, plan } = loaded;
    await attempt.enterPhase('transform');
    return await transform(attempt, plan, loaded.scan ?? (await scanImportSet(attempt, set, plan)));
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    const { message } = error;
    return error.passing
      ? { kind: 'passing-fault', message, maxRetries: job.definition.retries }
      : { kind: 'failed', message };
  }
}

async function findOrLoad(attempt: Attempt, job: ImportJob): Promise<Loaded | undefined> {
  const { bundle, definition } = job;
  const runImport = attempt.claim.runImport!;
  if (attempt.claim.fromBeginning) {
    await attempt.transaction('discard', 0, (tx) => discardImportSet(tx, runImport, true));
    await attempt.enterPhase('load');
  }
  const [leftovers, set] = await Promise.all([
    takeBackImportSets(attempt, bundle),
    ImportSet.current(attempt.database, runImport),
  ]);
  const planFor = (layout: Layout): ImportPlan => new ImportPlan(bundle, definition, layout, leftovers.importSets);
  if (set) return { set, plan: planFor(set.layout), scan: undefined };

  const notes =
    leftovers.records > 0
      ? [
          `${leftovers.records} records of an earlier attempt were not taken back: they have been changed or referred to since.`,
        ]
      : [];
  const source = await openSource(attempt, job);
  try {
    return await loadImportSet(attempt, source, {
      definition,
      table: bundle.tables.get(definition.table)!,
      planFor,
      notes,
    });
  } catch (error) {
    if (attempt.handOver.aborted) return undefined;
    if (error instanceof Error && !(error instanceof DOMException))
      Object.assign(error, { message: source.scrub(error.message), stack: source.scrub(error.stack ?? '') });
    throw error;
  }
}
