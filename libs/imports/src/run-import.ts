import type { Attempt, Ending } from '#cluster';
import type { Bundle, ImportDefinition } from '#definitions';
import { type Layout, readFile, SourceError } from '#sources';
import { ImportPlan } from './import-plan.js';
import { ImportSet } from './import-set.js';
import { discardImportSet } from './import-set-summary.js';
import { type Loaded, loadImportSet } from './load-import-set.js';
import { scanImportSet } from './scan-import-set.js';
import { takeBackImportSets } from './take-back-import-sets.js';
import { transform } from './transform.js';

export interface ImportJob {
  bundle: Bundle;
  definition: ImportDefinition;
  dataDir: string | undefined;
  env: (name: string) => string | undefined;
}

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

async function findOrLoad(
  attempt: Attempt,
  { bundle, definition, dataDir, env }: ImportJob,
): Promise<Loaded | undefined> {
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
  const bytes = readFile(dataDir, definition.source.file, env);
  try {
    return await loadImportSet(attempt, definition, bytes, planFor, notes);
  } finally {
    await bytes.return(undefined);
  }
}
