import { ApiClient } from '../api/client.js';
import { findCluster } from '../cluster/find-cluster.js';
import { withApplyingStack } from '../follow/finish-migrations.js';
import type { Invocation } from '../invocation.js';
import { loadProject } from '../project/load-project.js';
import { appliedLines } from '../render/applied.js';

export default async function apply(cli: Invocation): Promise<void> {
  const { source } = await loadProject(cli);
  const found = await findCluster(cli);
  const publish = async (api: ApiClient) => {
    const result = await api.apply(source);
    cli.result(result, () => appliedLines(result));
  };
  await (found ? publish(new ApiClient(found.address)) : withApplyingStack(cli, ({ api }) => publish(api)));
}
