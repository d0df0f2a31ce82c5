import { withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { harmless } from '../../render/text.js';

export default function revoke(cli: Invocation, nameOrId: string): Promise<void> {
  return withCluster(cli, async ({ api }) => {
    const token = await api.revokeToken(nameOrId);
    cli.result(token, () => [`Revoked the token ${harmless(token.name)}.`]);
  });
}
