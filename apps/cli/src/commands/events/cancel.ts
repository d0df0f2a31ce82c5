import { withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { eventLine } from '../../render/events.js';

export default function cancel(cli: Invocation, id: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const event = await api.cancelEvent(id);
    cli.result(event, () => [eventLine(event, cli)]);
  });
}
