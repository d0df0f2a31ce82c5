import type { Bundle, ChainDefinition, TableDefinition } from '#definitions';

/** Chains that are no scenario. Each writes only the table of its own name, which has no key. */
export const ERRANDS = ['ticker', 'chore', 'trial', 'crowd'];

export interface Scenario {
  chain: ChainDefinition;
  tables: TableDefinition[];
  /** The imports whose script is a user thread, each with the times that `onAbandon` may run it again. */
  userScripts: Map<string, number>;
}

export function scenariosOf(bundle: Bundle): Scenario[] {
  return [...bundle.chains.values()]
    .filter(({ name }) => !ERRANDS.includes(name))
    .map((chain) => ({
      chain,
      tables: [...bundle.tables.values()].filter(({ name }) => name.startsWith(`${chain.name}_`)),
      userScripts: new Map(
        [...chain.imports.values()]
          .filter(({ postImport }) => postImport && bundle.queues.get(postImport.queue)!.thread === 'user')
          .map(({ name, onAbandon, queue }) => [
            name,
            onAbandon === 'stall' ? 0 : bundle.queues.get(queue)!.maxRestarts,
          ]),
      ),
    }));
}
