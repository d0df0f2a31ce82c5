import { emptyAnswer, withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { ruleReport } from '../../render/archive.js';

export default function list(cli: Invocation): Promise<void> {
  return withCluster(
    cli,
    async ({ api }) => {
      const rules = await api.archiveRules();
      cli.result(rules, () => ruleReport(rules, cli, Date.now()));
    },
    emptyAnswer(cli, []),
  );
}
