import { CatenaError, type StartRequest } from '#contracts';
import type { Transaction } from '#database';
import type { Started } from './runs.js';

/** Starts a run unless one of the chain has this idempotency key. The key commits with the run. */
export async function onceForKey(
  tx: Transaction,
  chain: string,
  { only, dryRun = false }: StartRequest,
  key: string | undefined,
  start: () => Promise<Started>,
): Promise<Started> {
  if (key === undefined) return start();
  await tx.query('select from catena.chain where name = $1 for no key update', [chain]);
  const [earlier] = await tx.query<{ id: string; only: string | null; dryRun: boolean }>(
    'select id, only_import as only, dry_run as "dryRun" from catena.run where chain = $1 and idempotency_key = $2',
    [chain, key],
  );
  if (earlier && (earlier.only !== (only ?? null) || earlier.dryRun !== dryRun)) {
    throw new CatenaError(
      'conflict',
      `This idempotency key started run ${earlier.id}, with other options. Use a new key.`,
    );
  }
  if (earlier) return { kind: 'started', run: earlier.id };
  const started = await start();
  if (started.kind === 'started')
    await tx.query('update catena.run set idempotency_key = $2 where id = $1', [started.run, key]);
  return started;
}
