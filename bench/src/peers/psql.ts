import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ensurePrograms } from '#local-stack';
import { runCommand } from '../rig/command.js';
import type { Rig } from '../rig/rig.js';
import { say } from '../rig/say.js';

/** The one beside the server, since Debian's on PATH is a Perl wrapper that adds to each timing. */
async function findPsql(): Promise<string> {
  const beside = join((await ensurePrograms(say)).postgres.binDir, 'psql');
  return existsSync(beside) ? beside : 'psql';
}

/** Runs a script, in one transaction unless it commits by itself, and gives the seconds that psql took. */
export async function psql(
  { dir, server }: Pick<Rig, 'dir' | 'server'>,
  script: string,
  commits = false,
): Promise<number> {
  await writeFile(join(dir, 'peer.sql'), script);
  // The password stays out of the list of processes.
  const url = new URL(server.url);
  const env = { PGPASSWORD: url.password, PGCLIENTENCODING: 'UTF8' };
  url.password = '';
  const args = [
    '--no-psqlrc',
    '--quiet',
    ...(commits ? [] : ['--single-transaction']),
    '--set=ON_ERROR_STOP=1',
    '--file=peer.sql',
    url.href,
  ];
  return (await runCommand(await findPsql(), args, { cwd: dir, env })).seconds;
}
