import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { historyReport } from '../render/history.js';

export default function history(cli: Invocation, table: string, key: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const view = await api.history(table, key);
    cli.result(view, () => historyReport(view, cli));
  });
}
