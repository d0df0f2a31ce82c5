import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';

export default function pause(cli: Invocation, name: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const chain = await api.pause(name);
    const done = chain.schedule
      ? `Paused the schedule of ${name}.`
      : `Paused ${name}, which has no schedule to hold; it can still be run on demand.`;
    cli.result(chain, () => [`${done} To release it: ${cli.command('unpause', name)}`]);
  });
}
