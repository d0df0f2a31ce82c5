import { withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { propertyLine } from '../../render/properties.js';

export default function unset(cli: Invocation, name: string, { scope }: { scope?: string }): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const property = await api.unsetProperty(name, scope);
    cli.result(property, () => [propertyLine(property)]);
  });
}
