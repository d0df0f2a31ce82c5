import { CatenaError } from '#contracts';
import { hasState, nothingHasRun } from '../../cluster/connect.js';
import { findWorkingCluster, withWorkingCluster } from '../../cluster/working-cluster.js';
import { ExitStatus } from '../../exit-status.js';
import { waitForMigrations } from '../../follow/finish-migrations.js';
import type { Invocation } from '../../invocation.js';
import { migrationReport } from '../../render/migrations.js';

export default async function retry(cli: Invocation, name: string | undefined): Promise<number> {
  const found = await findWorkingCluster(cli, {});
  if (!found && !(await hasState(cli))) throw new CatenaError('not_found', nothingHasRun(cli));
  return withWorkingCluster(cli, found, undefined, async (connection) => {
    const retried = await connection.api.retryMigration(name);
    const all = connection.lasting ? retried : await waitForMigrations(cli, connection, retried);
    const migrations = all.filter((each) => name === undefined || each.name === name);
    cli.result(migrations, () => migrationReport(migrations, cli));
    const isStuck = migrations.some(({ state }) => state === 'failed' || state === 'unsettled');
    return isStuck ? ExitStatus.failed : ExitStatus.succeeded;
  });
}
