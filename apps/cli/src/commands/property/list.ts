import { emptyAnswer, withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { propertyTable } from '../../render/properties.js';

export default function list(cli: Invocation): Promise<void> {
  return withCluster(
    cli,
    async ({ api }) => {
      const properties = await api.properties();
      cli.result(properties, () => propertyTable(properties, cli));
    },
    emptyAnswer(cli, []),
  );
}
