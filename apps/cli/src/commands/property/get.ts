import { withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { harmlessText } from '../../render/text.js';

/** Prints the value alone, for a shell to use. */
export default function get(cli: Invocation, name: string, { scope }: { scope?: string }): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const property = await api.property(name, scope);
    cli.result(property, () => [harmlessText(property.value ?? '')]);
  });
}
