import type { MigrationView } from '#contracts';
import { type Connection, withIdleStack } from '../cluster/connect.js';
import { withWorkingCluster, type WorkConnection } from '../cluster/working-cluster.js';
import type { Invocation } from '../invocation.js';
import { migrationProgress, migrationReport } from '../render/migrations.js';
import { poll } from './poll.js';

const isMoving = ({ state }: MigrationView) => state === 'waiting' || state === 'migrating';

/** Gives the migrations once none can get further by itself. */
export async function waitForMigrations(
  cli: Invocation,
  connection: WorkConnection,
  first: MigrationView[],
): Promise<MigrationView[]> {
  const migrations = await poll(cli, connection, first, {
    read: () => connection.api.migrations(),
    isBusy: (all) => all.some(isMoving),
    progress: (all) => all.filter(isMoving).map(migrationProgress).join('\n'),
  });
  if (connection.signal.aborted) cli.say(`A migration is unfinished. To go on: ${cli.command('migration', 'retry')}`);
  connection.signal.throwIfAborted();
  return migrations;
}

/** A stack that stops with the command would leave its migrations lying. */
export async function finishMigrations(cli: Invocation, connection: WorkConnection): Promise<void> {
  if (connection.lasting) return;
  const moving = (await connection.api.migrations()).filter(isMoving);
  if (moving.length > 0) await seeThrough(cli, connection, moving);
}

/** For a command that applies on a stack with no workers: brings up one with workers afterwards, if a migration needs it. */
export async function withApplyingStack<T>(cli: Invocation, work: (connection: Connection) => Promise<T>): Promise<T> {
  const { result, moving } = await withIdleStack(cli, async (connection) => ({
    result: await work(connection),
    moving: (await connection.api.migrations()).filter(isMoving),
  }));
  if (moving.length > 0)
    await withWorkingCluster(cli, undefined, undefined, (connection) => seeThrough(cli, connection, moving));
  return result;
}

async function seeThrough(cli: Invocation, connection: WorkConnection, moving: MigrationView[]): Promise<void> {
  const names = moving.map(({ name }) => name);
  const ended = (await waitForMigrations(cli, connection, moving)).filter(({ name }) => names.includes(name));
  cli.say(migrationReport(ended, cli.remarks).join('\n'));
}
