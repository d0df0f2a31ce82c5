import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runCommand } from '../rig/command.js';
import { say } from '../rig/say.js';

/** A package of its own, so that Catena depends on none of its peers. This module runs from dist. */
export const PEERS_DIR = fileURLToPath(new URL('../../../../bench/peers/', import.meta.url));

interface Manifest {
  version: string;
  dependencies: Record<string, string>;
}

const readManifest = async (...folder: string[]): Promise<Manifest> =>
  JSON.parse(await readFile(join(PEERS_DIR, ...folder, 'package.json'), 'utf8')) as Manifest;

/** Installs the job queues unless they are there, and gives each package's version. */
export async function installJobQueues(): Promise<Record<string, string>> {
  const { dependencies } = await readManifest();
  for (const [name, version] of Object.entries(dependencies)) {
    const installed = await readManifest('node_modules', name).catch(() => undefined);
    if (installed?.version === version) continue;
    say('Installing the job queues in bench/peers with npm ci.');
    await runCommand('npm', ['ci', '--prefix', PEERS_DIR, '--no-audit', '--no-fund'], { cwd: PEERS_DIR });
    break;
  }
  return dependencies;
}
