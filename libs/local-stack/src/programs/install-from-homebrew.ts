import { SERVERS } from './find-programs.js';
import { runPackageManager, type Installer } from './installer.js';
import { findOnPath } from './locations.js';
import { isRoot } from './server-user.js';

const FORMULAS = { postgres: 'postgresql@17', redis: 'redis' };

export const installFromHomebrew: Installer = async (server, { say, logFile }) => {
  const brew = findOnPath('brew');
  // Homebrew refuses root.
  if (!brew || isRoot()) return;
  say(`Installing ${SERVERS[server].title} with brew install ${FORMULAS[server]}.`);
  await runPackageManager(brew, ['install', FORMULAS[server]], logFile);
};
