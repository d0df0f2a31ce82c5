import { mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SERVERS } from './find-programs.js';
import { runPackageManager, type Installer } from './installer.js';
import { findOnPath, installedMarker, installPrefix } from './locations.js';
import { isRoot } from './server-user.js';

// Debian's redis-server package is only a service, and a link to a program in redis-tools that acts on its name.
const PACKAGES = { postgres: 'postgresql', redis: 'redis-tools' };
const REDIS_PROGRAM = '/usr/bin/redis-check-rdb';

// Arguments: the package and its oldest usable version.
const PREPARE = `
set -e
export DEBIAN_FRONTEND=noninteractive LC_ALL=C
install_package() { apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "$1"; }
apt-get update || true
version=$(apt-cache policy "$1" | sed -n 's/^ *Candidate: \\([0-9]*:\\)\\{0,1\\}\\([0-9]*\\).*/\\2/p')
[ "\${version:-0}" -ge "$2" ] || { echo "apt offers no $1 of version $2 or later."; exit 1; }`;

const INSTALL = {
  redis: 'install_package "$1"',
  // With no cluster made, the service has nothing to start. One that was there before is not ours to disable.
  postgres: `
[ -e /usr/bin/pg_ctlcluster ] && had_service=yes || had_service=no
setting=/etc/postgresql-common/createcluster.d/catena.conf
trap 'rm -f "$setting"' EXIT
trap 'exit 1' INT TERM HUP
umask 022
mkdir -p "\${setting%/*}"
echo 'create_main_cluster = false' >"$setting"
install_package "$1"
if [ $had_service = no ]; then
  update-rc.d postgresql disable || true
  systemctl disable --now postgresql || true
fi`,
};

export const installFromApt: Installer = async (server, { say, logFile }) => {
  const sudo = isRoot() ? undefined : findOnPath('sudo');
  if (!findOnPath('apt-get') || !(isRoot() || sudo)) return;

  const { title, oldestMajor } = SERVERS[server];
  say(
    `Installing ${title} with ${sudo ? 'sudo ' : ''}apt-get install ${PACKAGES[server]}; no service is left running.`,
  );
  const args = ['-c', `${PREPARE}\n${INSTALL[server]}`, 'sh', PACKAGES[server], String(oldestMajor)];
  if (!sudo) await runPackageManager('/bin/sh', args, logFile);
  else await runPackageManager(sudo, [...(process.stdin.isTTY ? [] : ['-n']), '/bin/sh', ...args], logFile);
  if (server === 'redis') await linkRedisServer();
};

async function linkRedisServer(): Promise<void> {
  const binDir = join(installPrefix('redis'), 'bin');
  await rm(installPrefix('redis'), { recursive: true, force: true });
  await mkdir(binDir, { recursive: true });
  await symlink(REDIS_PROGRAM, join(binDir, 'redis-server'));
  await writeFile(installedMarker('redis'), '');
}
