import { withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { eventLine, needsWorkersAdvice } from '../../render/events.js';

export default function reprocess(cli: Invocation, id: string): Promise<void> {
  return withCluster(cli, async ({ api, lasting }) => {
    const event = await api.reprocessEvent(id);
    cli.result(event, () => [eventLine(event, cli)]);
    if (!lasting) cli.say(needsWorkersAdvice('The event runs', cli));
  });
}
