import { createHash, randomBytes } from 'node:crypto';
import { type Attempt, notify } from '#cluster';
import { type Queryable, storableText } from '#database';
import type { LogLabels } from '#telemetry';

const MAX_ERROR = 2_000;

const hashOf = (token: string): Buffer => createHash('sha256').update(token).digest();

export type TokenUse = { kind: 'completed' } | { kind: 'unknown' } | { kind: 'late'; labels: LogLabels };

/** Commits at once, since the other system may answer before the script returns. Only the hash is stored. */
export async function issueToken(attempt: Attempt): Promise<{ token: string; hash: Buffer }> {
  const token = randomBytes(24).toString('hex');
  const row = [hashOf(token), attempt.claim.runImport, attempt.claim.id];
  await attempt.transaction('token', 0, (tx) => tx.query('insert into catena.callback_token values ($1, $2, $3)', row));
  return { token, hash: hashOf(token) };
}

/** A token works once, while its import waits for it or its script is still running. */
export async function completeToken(tx: Queryable, token: string, error: string | undefined): Promise<TokenUse> {
  const [used] = await tx.query(
    `update catena.callback_token t set used_at = clock_timestamp(), error = $2
     where hash = $1 and used_at is null
       and (exists (select from catena.wait where token = t.hash)
            or exists (select from catena.attempt where id = t.attempt_id and outcome is null))
     returning 1`,
    [hashOf(token), error && storableText(error.slice(0, MAX_ERROR))],
  );
  if (used) {
    await notify(tx, 'completed');
    return { kind: 'completed' };
  }
  const [labels] = await tx.query<LogLabels>(
    `select r.chain, r.id as run, i.name as import from catena.callback_token t
     join catena.run_import i on i.id = t.run_import join catena.run r on r.id = i.run_id where t.hash = $1`,
    [hashOf(token)],
  );
  return labels ? { kind: 'late', labels } : { kind: 'unknown' };
}
