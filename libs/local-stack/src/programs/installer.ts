import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { CatenaError } from '#contracts';
import { openLog, tailOf } from '../logs.js';
import type { Say } from '../say.js';
import type { Server } from './locations.js';

/** Installs a server's programs, saying so first. Does nothing where its package manager is absent. */
export type Installer = (server: Server, context: { say: Say; logFile: string }) => Promise<void>;

/** Runs a system package manager. It keeps the terminal, for sudo, and has no guardian: a kill could harm the system. */
export async function runPackageManager(program: string, args: string[], logFile: string): Promise<void> {
  const log = openLog(logFile);
  const child = spawn(program, args, { stdio: ['ignore', log.fd, log.fd] });
  closeSync(log.fd);
  const [code] = await once(child, 'exit');
  if (code !== 0)
    throw new CatenaError('unavailable', `It failed. The end of ${logFile}:\n${tailOf(logFile, log.start)}`);
}
