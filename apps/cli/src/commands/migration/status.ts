import { emptyAnswer, withCluster } from '../../cluster/connect.js';
import type { Invocation } from '../../invocation.js';
import { migrationReport } from '../../render/migrations.js';

export default function status(cli: Invocation): Promise<void> {
  return withCluster(
    cli,
    async ({ api, lasting }) => {
      const migrations = await api.migrations();
      cli.result(migrations, () => migrationReport(migrations, cli));
      if (!lasting && migrations.some(({ state }) => state === 'waiting' || state === 'migrating')) {
        cli.say(`No cluster is running. To go on: ${cli.command('migration', 'retry')}`);
      }
    },
    emptyAnswer(cli, []),
  );
}
