import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';

export default function pause(cli: Invocation, name: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const chain = await api.pause(name);
    cli.result(chain, () => [`Paused the schedule of ${name}. To release it: ${cli.command('unpause', name)}`]);
  });
}
