import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { quiet, SLOW, tempDir } from '../../test/support.js';
import { ensurePrograms } from './ensure-programs.js';

// Homebrew's kegs are searched whatever PATH says, and one with Redis would leave nothing to install.
vi.mock('./locations.js', async (original) => {
  const locations = await original<typeof import('./locations.js')>();
  const binDirs: typeof locations.binDirs = (server) =>
    locations.binDirs(server).filter((dir) => server === 'postgres' || !dir.includes('/opt/redis'));
  return { ...locations, binDirs };
});

/** A machine with PostgreSQL, on whose PATH are only the given shell scripts. */
async function machineWith(scripts: Record<string, string>): Promise<string> {
  const { postgres } = await ensurePrograms(quiet);
  const dir = tempDir();
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(join(dir, name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
  }
  symlinkSync(join(postgres.binDir, 'postgres'), join(dir, 'postgres'));
  for (const name of ['MAMBA_EXE', 'CONDA_EXE', 'CATENA_SERVER_PATH']) vi.stubEnv(name, undefined);
  vi.stubEnv('PATH', dir);
  vi.stubEnv('CATENA_CACHE_DIR', join(dir, 'cache'));
  return dir;
}

const FAKE_CONDA = `
echo "$@" >>"$(dirname "$0")/calls"
mkdir -p "$4/bin"
printf '#!/bin/sh\\necho Redis server v=8.0.0\\n' >"$4/bin/redis-server"
chmod +x "$4/bin/redis-server"`;

afterEach(() => vi.unstubAllEnvs());

describe('ensurePrograms', SLOW, () => {
  it('says nothing when the programs are on PATH', async () => {
    const dir = await machineWith({ 'redis-server': 'echo Redis server v=7.0.15' });
    const say = vi.fn<(line: string) => void>();
    expect((await ensurePrograms(say)).redis).toEqual({ binDir: dir, major: 7 });
    expect(say).not.toHaveBeenCalled();
  });

  it('looks only where CATENA_SERVER_PATH says, and then asks no system package manager', async () => {
    const dir = await machineWith({
      'redis-server': 'echo Redis server v=7.0.15',
      brew: 'exit 1',
      'apt-get': 'exit 1',
    });
    vi.stubEnv('CATENA_SERVER_PATH', dir);
    expect((await ensurePrograms(quiet)).redis.binDir).toBe(dir);
    vi.stubEnv('CATENA_SERVER_PATH', tempDir());
    const say = vi.fn<(line: string) => void>();
    await expect(ensurePrograms(say)).rejects.toThrow(/PostgreSQL 15 or later.*on CATENA_SERVER_PATH/s);
    expect(say).not.toHaveBeenCalled();
  });

  it('installs in place of a version that is too old, once for two callers', async () => {
    const dir = await machineWith({ 'redis-server': 'echo Redis server v=6.0.16', micromamba: FAKE_CONDA });
    const said: string[] = [];
    const both = await Promise.all([1, 2].map(() => ensurePrograms((line) => said.push(line))));
    expect(both.map(({ redis }) => redis.major)).toEqual([8, 8]);
    expect(said.join('\n')).toContain('Installing Redis from conda-forge');
    expect(readFileSync(join(dir, 'calls'), 'utf8')).toBe(
      `create --yes --prefix ${dir}/cache/redis --override-channels --channel conda-forge redis-server>=7\n`,
    );
  });

  it('never uses half an installation, and names the commands to run', async () => {
    await machineWith({ micromamba: `${FAKE_CONDA}\necho the disk is full; exit 1` });
    const said: string[] = [];
    await expect(ensurePrograms((line) => said.push(line))).rejects.toThrow(/Redis 7 or later.*brew install redis/s);
    expect(said.join('\n')).toContain('the disk is full');
  });
});
