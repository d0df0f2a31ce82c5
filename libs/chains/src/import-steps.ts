import { Injectable } from '@nestjs/common';
import { type Attempt, type Ending, NodeSettings, type TaskHandler } from '#cluster';
import type { ImportSetInfo } from '#contracts';
import type { Bundle, ImportDefinition, ScriptDefinition } from '#definitions';
import { readImportSets, runImport } from '#imports';
import { readWorkerEnv, runScript, type ScriptCall } from '#scripts';
import type { PreImportResult, Step } from './after-callback.js';
import { Versions } from './versions.js';

export interface StepPayload {
  version: number;
}

type StepHandler = (attempt: Attempt, bundle: Bundle, definition: ImportDefinition) => Promise<Ending>;

/** What a worker does for each step of an import. */
@Injectable()
export class ImportSteps {
  constructor(
    private readonly versions: Versions,
    private readonly settings: NodeSettings,
  ) {}

  handlers(): Record<Step, TaskHandler> {
    const { dataDir } = this.settings;
    return {
      'pre-import': this.withDefinition(preImport),
      import: this.withDefinition((attempt, bundle, definition) =>
        runImport(attempt, { bundle, definition, dataDir, env: readWorkerEnv }),
      ),
      'post-import': this.withDefinition(postImport),
    };
  }

  private withDefinition(handler: StepHandler): TaskHandler {
    return async (attempt) => {
      const { labels, payload } = attempt.claim;
      const bundle = await this.versions.get(attempt.database, (payload as StepPayload).version);
      return handler(attempt, bundle, bundle.chains.get(labels.chain!)!.imports.get(labels.import!)!);
    };
  }
}

const preImport: StepHandler = async (attempt, bundle, definition) => {
  const result: PreImportResult = {};
  const ending = await callScript(
    attempt,
    bundle,
    definition.preImport,
    {},
    {
      skip: ({ clean }, reason) =>
        void (result.skip = clean(typeof reason === 'string' ? reason : 'Its pre-import script skipped it.')),
    },
  );
  return ending.kind === 'succeeded' ? { ...ending, result } : ending;
};

const postImport: StepHandler = async (attempt, bundle, definition) => {
  const [set] = await readImportSets(attempt.database, [attempt.claim.runImport!]);
  const importSet: ImportSetInfo = { id: set!.id, table: set!.table, rows: set!.rows };
  return callScript(attempt, bundle, definition.postImport, { importSet }, {});
};

async function callScript(
  attempt: Attempt,
  bundle: Bundle,
  definition: ScriptDefinition | undefined,
  properties: object,
  methods: ScriptCall['methods'],
): Promise<Ending> {
  // `resume --latest` may have brought definitions in which the script is gone.
  if (!definition) return { kind: 'succeeded' };
  const { runImport, kind: phase, labels } = attempt.claim;
  const [saved] = await attempt.database.query<{ state: unknown }>(
    'select state from catena.script_state where run_import = $1 and phase = $2 and state is not null',
    [runImport, phase],
  );
  return runScript(attempt, {
    definition,
    code: bundle.scripts.get(definition.script)!,
    properties: {
      ...properties,
      state: saved?.state,
      run: { id: labels.run, chain: labels.chain, import: labels.import },
    },
    methods,
    async saveState(tx, json) {
      const changed = await tx.query(
        `insert into catena.script_state as saved values ($1, $2, $3) on conflict (run_import, phase)
         do update set state = excluded.state where saved.state::text is distinct from excluded.state::text returning 1`,
        [runImport, phase, json],
      );
      return changed.length > 0;
    },
  });
}
