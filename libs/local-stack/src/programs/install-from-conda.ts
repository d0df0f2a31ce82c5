import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describeExit, GuardedProcess } from '../processes/guarded-process.js';
import { SERVERS } from './find-programs.js';
import type { Installer } from './installer.js';
import { cacheDir, findOnPath, installedMarker, installPrefix, isExecutable } from './locations.js';

const PACKAGES = { postgres: 'postgresql', redis: 'redis-server' };

// Under a strict umask the account that runs PostgreSQL could not read what root installs.
const WITH_OPEN_UMASK = ['/bin/sh', '-c', 'umask 022 && exec "$@"', 'sh'];

export const installFromConda: Installer = async (server, { say, logFile }) => {
  // Once activated, these tools are shell functions, and only a variable names the program.
  const { MAMBA_EXE, CONDA_EXE } = process.env;
  const tool = [...['micromamba', 'mamba', 'conda'].map(findOnPath), MAMBA_EXE, CONDA_EXE].find(
    (file) => file && isExecutable(file),
  );
  if (!tool) return;

  const { title, oldestMajor } = SERVERS[server];
  const prefix = installPrefix(server);
  const downloads = join(cacheDir(), 'downloads');
  say(`Installing ${title} from conda-forge into ${prefix}, with ${tool}.`);
  await Promise.all([prefix, downloads].map((dir) => rm(dir, { recursive: true, force: true })));
  const create = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const install = new GuardedProcess({
    name: tool,
    command: [...WITH_OPEN_UMASK, tool, ...create, `${PACKAGES[server]}>=${oldestMajor}`],
    // Files are hard links into the downloads, and so would have the modes of the user's own package cache.
    env: { ...process.env, CONDA_PKGS_DIRS: downloads },
    logFile,
    orphanSignals: ['SIGKILL'],
  });
  const exit = await install.exited;
  await rm(downloads, { recursive: true, force: true });
  if (exit.code !== 0) throw install.failure(describeExit(exit));
  await writeFile(installedMarker(server), '');
};
