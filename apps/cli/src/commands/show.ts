import { withCluster } from '../cluster/connect.js';
import { printConsoleLinks } from '../cluster/console-link.js';
import type { Invocation } from '../invocation.js';
import { runReport } from '../render/run-report.js';

export default function show(cli: Invocation, id: string): Promise<void> {
  return withCluster(cli, async (connection) => {
    const run = await connection.api.run(id);
    cli.result(run, () => runReport(run, cli));
    await printConsoleLinks(cli, connection, `/runs/${run.id}`);
  });
}
