import { ApiClient } from '../../api/client.js';
import type { Connection } from '../../cluster/connect.js';
import { findCluster } from '../../cluster/find-cluster.js';
import { withApplyingStack } from '../../follow/finish-migrations.js';
import type { Invocation } from '../../invocation.js';
import { applyFirst, projectToApply } from '../../project/load-project.js';
import { propertyLine } from '../../render/properties.js';

/** Applies a local project first, so that a property can be set before the first run. */
export default async function set(
  cli: Invocation,
  name: string,
  value: string,
  { scope }: { scope?: string },
): Promise<void> {
  const found = await findCluster(cli);
  const project = await projectToApply(cli, found);
  const work = async ({ api }: Connection) => {
    if (project) await applyFirst(cli, api, project);
    const property = await api.setProperty(name, value, scope);
    cli.result(property, () => [propertyLine(property)]);
  };
  return found ? work({ api: new ApiClient(found.address), lasting: true }) : withApplyingStack(cli, work);
}
