import type { StatusView } from '#contracts';
import { emptyAnswer, withCluster } from '../cluster/connect.js';
import type { Invocation } from '../invocation.js';
import { statusReport } from '../render/status.js';

const nothing: StatusView = { version: null, chains: [], queues: [], nodes: [] };

export default function status(cli: Invocation): Promise<void> {
  return withCluster(
    cli,
    async ({ api, lasting }) => {
      const view = await api.status();
      cli.result(view, () => statusReport(view, cli, Date.now(), lasting));
    },
    emptyAnswer(cli, nothing),
  );
}
