import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CatenaError } from '#contracts';
import type { Invocation } from '../invocation.js';

const isFolder = (path: string) => existsSync(path) && statSync(path).isDirectory();

/** The folder that a local stack's workers read files from. */
export function dataFolder({ projectDir, host }: Invocation, option: string | undefined): string {
  const named = option ?? (host.env.CATENA_DATA_DIR || undefined);
  if (named === undefined) return isFolder(join(projectDir, 'data')) ? join(projectDir, 'data') : projectDir;
  if (isFolder(named)) return resolve(named);
  throw new CatenaError('invalid_request', `The data folder ${resolve(named)} is not there. Name another with --data.`);
}

const noteOf = (stateDir: string, run: string) => join(stateDir, 'data-folders', `run-${encodeURIComponent(run)}`);

/** So that `catena resume RUN` alone reads the files that the run was started on. */
export function rememberDataFolder(stateDir: string, run: string, folder: string): void {
  mkdirSync(dirname(noteOf(stateDir, run)), { recursive: true });
  writeFileSync(noteOf(stateDir, run), resolve(folder));
}

export function rememberedDataFolder(stateDir: string, run: string): string | undefined {
  return existsSync(noteOf(stateDir, run)) ? readFileSync(noteOf(stateDir, run), 'utf8') : undefined;
}
