import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { cpuSeconds } from '../rig/cpu-time.js';
import type { Rig } from '../rig/rig.js';

/** V8 collects and compiles for a while after its last work. */
const CALM_MS = 12_000;
const WATCH_MS = 20_000;

/** The share of one core that each part of a cluster with nothing to do takes; undefined where there is no /proc. */
export async function idleShares(
  { server, redisUrl, workers }: Rig,
  orchestrator: number,
): Promise<Map<string, number> | undefined> {
  if (!existsSync('/proc/self/stat')) return undefined;
  const [postmaster] = await server.query<{ pid: number }>(
    `select split_part(pg_read_file('postmaster.pid'), E'\\n', 1)::int as pid`,
  );
  const redis = new Redis(redisUrl);
  const redisPid = Number(/^process_id:(\d+)/m.exec(await redis.info('server'))![1]);
  redis.disconnect();

  const parts = Object.entries({
    Orchestrator: orchestrator,
    Worker: workers[0]!,
    PostgreSQL: postmaster!.pid,
    Redis: redisPid,
  });
  const read = () => Promise.all(parts.map(([, pid]) => cpuSeconds(pid)));
  await delay(CALM_MS);
  const before = await read();
  await delay(WATCH_MS);
  const after = await read();
  return new Map(parts.map(([name], part) => [name, ((after[part]! - before[part]!) * 1000) / WATCH_MS]));
}
