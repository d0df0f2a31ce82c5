import type { EventState } from '#contracts';
import { emptyAnswer, withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { eventTable } from '../../render/events.js';

interface Options {
  name?: string;
  state?: EventState;
  limit: number;
}

export default function list(cli: Invocation, { name, state, limit }: Options): Promise<void> {
  return withCluster(
    cli,
    async ({ api }) => {
      const found = await api.events({ name, state }, limit);
      const none = (name ?? state) ? 'No such events.' : 'No events.';
      cli.result(found, () => (found.length > 0 ? eventTable(found, cli) : [none]));
    },
    emptyAnswer(cli, []),
  );
}
