import { emptyAnswer, withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { nodeTable } from '../render/lists.js';

export default function nodes(cli: Invocation): Promise<void> {
  return withCluster(
    cli,
    async ({ api, lasting }) => {
      const living = await api.nodes();
      if (!lasting) cli.say(`No cluster is running, but for this command's own. Start one: ${cli.command('dev')}`);
      cli.result(living, () => nodeTable(living, cli, Date.now()));
    },
    emptyAnswer(cli, []),
  );
}
