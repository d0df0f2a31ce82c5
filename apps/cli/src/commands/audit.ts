import { emptyAnswer, withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { auditTable } from '../render/access.js';

export default function audit(cli: Invocation, { actor, limit }: { actor?: string; limit: number }): Promise<void> {
  return withCluster(
    cli,
    async ({ api }) => {
      const entries = await api.audit(actor, limit);
      cli.result(entries, () => (entries.length > 0 ? auditTable(entries, cli) : ['Nothing has been recorded.']));
    },
    emptyAnswer(cli, []),
  );
}
