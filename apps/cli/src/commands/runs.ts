import type { RunState } from '#contracts';
import { emptyAnswer, withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { runTable } from '../render/lists.js';

interface Options {
  state?: RunState;
  limit: number;
}

export default function runs(cli: Invocation, chain: string | undefined, { state, limit }: Options): Promise<void> {
  return withCluster(
    cli,
    async ({ api }) => {
      const found = await api.runs({ chain, state }, limit);
      cli.result(found, () => (found.length > 0 ? runTable(found, cli) : [state ? `No ${state} runs.` : 'No runs.']));
    },
    emptyAnswer(cli, []),
  );
}
