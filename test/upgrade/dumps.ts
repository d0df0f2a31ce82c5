import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ensurePrograms } from '#local-stack';

/** Set by `npm run dumps`. */
export const writesDumps = process.env.WRITE_DUMPS === 'yes';

async function client(program: string, args: string[], input = ''): Promise<string> {
  const { postgres } = await ensurePrograms(() => {});
  const running = promisify(execFile)(join(postgres.binDir, program), args);
  running.child.stdin!.end(input);
  return (await running).stdout;
}

/** What pg_dump gives, less all that depends on its version. */
export async function dump(url: string, ...options: string[]): Promise<string> {
  const text = await client('pg_dump', ['--no-owner', '--no-privileges', ...options, url]);
  const portable = text
    .replace(
      /^(--( (Name:|Data for Name:|Dumped|PostgreSQL database dump) ?.*)?|\\(un)?restrict .*|SET transaction_timeout .*)\n/gm,
      '',
    )
    .replace(/ CONSTRAINT \w+ NOT NULL/g, ' NOT NULL')
    .replace(/\n{3,}/g, '\n\n');
  return `${portable.trim()}\n`;
}

export async function restore(url: string, sql: string): Promise<void> {
  await client(
    'psql',
    ['--no-psqlrc', '--quiet', '--set=ON_ERROR_STOP=1', '--single-transaction', '--file=-', url],
    sql,
  );
}
