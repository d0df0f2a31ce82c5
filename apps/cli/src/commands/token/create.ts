import { type Role, signInLink } from '#contracts';
import { withCluster } from '../../cluster/connect.js';
import { consoleUrl } from '../../cluster/console-link.js';
import type { Invocation } from '../../invocation.js';

export default function create(cli: Invocation, name: string, { role }: { role: Role }): Promise<void> {
  return withCluster(cli, async (connection) => {
    const created = await connection.api.createToken(name, role);
    cli.say(`Created the token ${name}, with the role ${role}. It is not shown again.`);
    cli.result(created, () => [created.token]);
    // A script's stderr goes to logs.
    const url = cli.host.stdout.isTTY && (await consoleUrl(cli, connection));
    if (url) cli.say(`To sign in to the console: ${signInLink(url, created.token)}`);
  });
}
