import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished } from 'vitest';
import { descendantsOf, eventually, query, quiet, SLOW, stopAfterTest, tempDir } from '../../test/support.js';
import { startServers } from './start-servers.js';

const start = async (stateDir: string) => stopAfterTest(await startServers({ stateDir, say: quiet }));

function connectRedis(url: string): Redis {
  const redis = new Redis(url, { retryStrategy: () => null }).on('error', quiet);
  onTestFinished(() => redis.disconnect());
  return redis;
}

describe('startServers', SLOW, () => {
  it('gives private, durable servers, under a folder that only we can enter', async () => {
    const project = tempDir();
    const stateDir = join(project, "it's [a] project*", '.catena');
    const { databaseUrl, redisUrl } = await start(stateDir);

    const names = ['fsync', 'is_superuser', 'server_encoding', 'listen_addresses', 'unix_socket_directories'];
    const settings = `select array[${names.map((name) => `current_setting('${name}')`).join()}, lower('É')] as found`;
    expect(await query(databaseUrl, settings)).toEqual([{ found: ['on', 'on', 'UTF8', '127.0.0.1', '', 'é'] }]);
    expect(await connectRedis(redisUrl).info('memory')).toContain('maxmemory_policy:noeviction');

    const withWrongPassword = (url: string) => url.replace(new URL(url).password, 'wrong');
    await expect(query(withWrongPassword(databaseUrl), 'select 1')).rejects.toThrow('password authentication failed');
    expect(String(await once(connectRedis(withWrongPassword(redisUrl)), 'error'))).toContain('WRONGPASS');

    const commands = JSON.stringify(descendantsOf(process.pid));
    for (const url of [databaseUrl, redisUrl]) expect(commands).not.toContain(new URL(url).password);
    const modes = [project, stateDir, join(stateDir, 'redis.conf'), join(stateDir, 'postgres/password')];
    expect(modes.map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o700, 0o600, 0o600]);
    expect(readFileSync(join(stateDir, '.gitignore'), 'utf8')).toBe('*\n');
  });

  it('keeps data and addresses over restarts, and leaves no process', async () => {
    const stateDir = tempDir();
    const servers = await start(stateDir);
    await query(servers.databaseUrl, 'create table kept as select 1 as n');
    await connectRedis(servers.redisUrl).set('lost', '1');
    await Promise.all([servers.restartPostgres('immediate'), servers.restartPostgres('fast'), servers.restartRedis()]);
    expect(await query(servers.databaseUrl, 'table kept')).toEqual([{ n: 1 }]);
    expect(await connectRedis(servers.redisUrl).get('lost')).toBeNull();

    await servers.stop();
    expect(descendantsOf(process.pid).filter(({ command }) => !command.startsWith('ps '))).toEqual([]);

    // As after a reboot: the recorded pids now belong to someone else.
    writeFileSync(join(stateDir, 'postgres/data/postmaster.pid'), `${process.pid}\n\n\n\n\n\n\nready\n`);
    writeFileSync(join(stateDir, 'postgres.pid'), `${process.pid}-1_earlier`);
    writeFileSync(join(stateDir, 'lock', `${process.pid}-1_earlier.0`), '');
    truncateSync(join(stateDir, 'logs/redis.log'), 30_000_000);
    expect(await query((await start(stateDir)).databaseUrl, 'table kept')).toEqual([{ n: 1 }]);
    expect(statSync(join(stateDir, 'logs/redis.log')).size).toBeLessThan(100_000);
  });

  it('waits for the backends of a killed PostgreSQL', async () => {
    const stateDir = tempDir();
    const servers = await start(stateDir);
    const processes = descendantsOf(process.pid);
    const pidOf = (words: string) => Number(processes.find(({ command }) => command.includes(words))?.pid);
    process.kill(pidOf('checkpointer'), 'SIGSTOP');
    process.kill(pidOf('postgres -D'), 'SIGKILL');

    const restarted = servers.restartPostgres('fast');
    const log = () => readFileSync(join(stateDir, 'logs/postgres.log'), 'utf8');
    await eventually(() => expect(log()).toContain('still in use')).finally(() =>
      process.kill(pidOf('checkpointer'), 'SIGKILL'),
    );
    await restarted;
    expect(await query(servers.databaseUrl, 'select 1 as n')).toEqual([{ n: 1 }]);
  });

  it('lets just one of two starts have a state folder', async () => {
    const stateDir = tempDir();
    const outcomes = await Promise.allSettled([start(stateDir), start(stateDir)]);
    expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([
      { reason: { code: 'conflict', message: expect.stringContaining(`in use by process ${process.pid}`) } },
    ]);
  });

  it("explains, and keeps, another major version's data", async () => {
    const stateDir = tempDir();
    const versionFile = join(stateDir, 'postgres/data/PG_VERSION');
    mkdirSync(join(stateDir, 'postgres/data'), { recursive: true });
    writeFileSync(versionFile, '99\n');
    await expect(start(stateDir)).rejects.toThrow('was made by PostgreSQL 99');
    expect(existsSync(versionFile)).toBe(true);
    expect(descendantsOf(process.pid).filter(({ command }) => command.includes('redis'))).toEqual([]);
  });
});
