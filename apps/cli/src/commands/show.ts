import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { runReport } from '../render/run-report.js';

export default function show(cli: Invocation, id: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const run = await api.run(id);
    cli.result(run, () => runReport(run, cli));
  });
}
