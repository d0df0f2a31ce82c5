import { withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { eventReport } from '../../render/events.js';

export default function show(cli: Invocation, id: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const event = await api.event(id);
    cli.result(event, () => eventReport(event, cli));
  });
}
