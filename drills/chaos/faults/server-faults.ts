import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import type { Fault, Scene } from './fault.js';

// In a script, so that the snapshot is of one moment.
const DUMP_ALL = `
  local dumps = {}
  for _, key in ipairs(redis.call('keys', '*')) do
    table.insert(dumps, {key, math.max(redis.call('pttl', key), 0), redis.call('dump', key)})
  end
  return dumps`;

type Snapshot = [key: Buffer, ttlMs: number, value: Buffer][];

async function withRedis<Result>({ rig }: Scene, work: (redis: Redis) => Promise<Result>): Promise<Result> {
  // It rides out a restart that another fault has caused.
  const redis = new Redis(rig.servers.redisUrl, { maxRetriesPerRequest: null }).on('error', () => {});
  return work(redis).finally(() => redis.disconnect());
}

async function emptyRedis(scene: Scene): Promise<void> {
  await withRedis(scene, (redis) => redis.flushall());
  scene.landed();
}

async function restoreOldSnapshot(scene: Scene): Promise<void> {
  const snapshot = (await withRedis(scene, (redis) => redis.callBuffer('eval', DUMP_ALL, 0))) as Snapshot;
  await sleep(scene.dice.between(500, 6_000));
  await withRedis(scene, (redis) => {
    const restore = redis.multi().flushall();
    for (const [key, ttlMs, value] of snapshot) restore.restore(key, ttlMs, value);
    return restore.exec();
  });
  scene.landed();
}

const restart =
  (server: 'redis' | 'fast' | 'immediate') =>
  ({ rig: { servers }, landed }: Scene): Promise<void> => {
    landed();
    return server === 'redis' ? servers.restartRedis() : servers.restartPostgres(server);
  };

export const serverFaults: Fault[] = [
  { kind: 'empty-redis', weight: 3, target: 'servers', strike: emptyRedis },
  { kind: 'restore-redis-snapshot', weight: 3, target: 'servers', strike: restoreOldSnapshot },
  { kind: 'restart-redis', weight: 2, target: 'servers', strike: restart('redis') },
  { kind: 'restart-postgres-fast', weight: 1, target: 'servers', strike: restart('fast') },
  { kind: 'restart-postgres-immediate', weight: 1, target: 'servers', strike: restart('immediate') },
];
