import { emptyAnswer, withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { tokenTable } from '../../render/access.js';

export default function list(cli: Invocation): Promise<void> {
  return withCluster(
    cli,
    async ({ api }) => {
      const tokens = await api.tokens();
      const none = `No tokens. Make one: ${cli.command('token', 'create', 'NAME')}`;
      cli.result(tokens, () => (tokens.length > 0 ? tokenTable(tokens, cli) : [none]));
    },
    emptyAnswer(cli, []),
  );
}
