// Runs before any dependency is installed, so it may import only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const CATENA = 'dist/apps/cli/src/main.js';

/** Takes a fresh clone to a built `catena` command with the programs that the local stack needs. */
export function prepareCheckout() {
  process.chdir(fileURLToPath(new URL('..', import.meta.url)));
  if (!dependenciesAreCurrent()) {
    console.error('Installing dependencies with npm ci.');
    run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
  }
  console.error('Building.');
  run('npm', ['run', '--silent', 'build']);
  run(process.execPath, [CATENA, 'setup']);
}

/** Runs a command on this terminal, and exits with its status unless that is one of `successes`. */
export function run(command, args, successes = [0]) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit' });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (!successes.includes(status)) process.exit(status ?? 1);
}

// By content, since a checkout or a copy changes the lock file's date when nothing in it has changed.
function dependenciesAreCurrent() {
  if (!existsSync('node_modules/.package-lock.json')) return false;
  const packagesIn = (file) => JSON.parse(readFileSync(file, 'utf8')).packages;
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(([path, wanted]) =>
    path in installed
      ? installed[path].version === wanted.version
      : path === '' || wanted.optional || wanted.devOptional,
  );
}
