import { relativeTime } from '#contracts';
import { withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';

export default function unpause(cli: Invocation, name: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const chain = await api.unpause(name);
    const next = chain.nextRunAt ? ` Its next run is due ${relativeTime(chain.nextRunAt, Date.now())}.` : '';
    cli.result(chain, () => [`Released the schedule of ${name}.${next}`]);
  });
}
