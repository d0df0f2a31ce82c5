import { chown, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CatenaError } from '#contracts';
import { readIfPresent, writePrivateFile } from '../files.js';
import { describeExit } from '../processes/guarded-process.js';
import { findPostgres, type Program } from '../programs/find-programs.js';
import type { Say } from '../say.js';
import { newSecret } from '../secret.js';
import { runInHome, type PostgresHome } from './postgres-home.js';

export const ROLE = 'catena';

/** Makes the data folder if there is none. Gives the programs that can open it, and the role's password. */
export async function ensureData(
  home: PostgresHome,
  preferred: Program,
  say: Say,
): Promise<{ program: Program; password: string }> {
  const version = await readIfPresent(join(home.dir, 'data', 'PG_VERSION'));
  if (version === undefined) {
    say(`Creating a private PostgreSQL ${preferred.major} database in ${home.dir}.`);
    await initialise(home, preferred);
  }
  const major = version === undefined ? preferred.major : Number(version);
  const program = major === preferred.major ? preferred : await findPostgres(major);
  if (!program) {
    throw new CatenaError(
      'unavailable',
      `The data in ${home.dir} was made by PostgreSQL ${major}, but only PostgreSQL ${preferred.major} was found. ` +
        `Put the programs of version ${major} on PATH, or move that folder away to start with an empty database.`,
    );
  }
  return { program, password: (await readFile(join(home.dir, 'password'), 'utf8')).trim() };
}

async function initialise(home: PostgresHome, { binDir }: Program): Promise<void> {
  const passwordFile = join(home.dir, 'password');
  await writePrivateFile(passwordFile, `${newSecret()}\n`, { flush: true });
  if (home.user) await chown(passwordFile, home.user.uid, home.user.gid);

  // Made under another name, so that a start that is cut short leaves nothing that looks like data.
  const draft = join(home.dir, 'draft');
  await rm(draft, { recursive: true, force: true, maxRetries: 5 });
  const initdb = runInHome(home, 'initdb', [
    join(binDir, 'initdb'),
    `--pgdata=${home.dirForServer}/draft`,
    `--pwfile=${home.dirForServer}/password`,
    `--username=${ROLE}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    // Text sorts by its bytes, which is fastest and never changes; lower() still knows letters beyond ASCII.
    '--locale=C',
    `--lc-ctype=${process.platform === 'linux' ? 'C.UTF-8' : 'en_US.UTF-8'}`,
    '--no-instructions',
  ]);
  const exit = await initdb.exited;
  if (exit.code !== 0) throw initdb.failure(describeExit(exit));
  await rename(draft, join(home.dir, 'data'));
}
