import { ApiClient } from '../api/client.js';
import { withIdleStack } from '../cluster/connect.js';
import { findCluster } from '../cluster/find-cluster.js';
import type { Invocation } from '../invocation.js';
import { loadProject } from '../project/load-project.js';
import { appliedLines } from '../render/applied.js';

export default async function apply(cli: Invocation): Promise<void> {
  const { source } = await loadProject(cli);
  const found = await findCluster(cli);
  const result = found
    ? await new ApiClient(found.address).apply(source)
    : await withIdleStack(cli, ({ api }) => api.apply(source));
  cli.result(result, () => appliedLines(result));
}
