import { arch, availableParallelism, cpus, release, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { ensurePrograms } from '#local-stack';
import { versionOf } from '../rig/command.js';
import { say } from '../rig/say.js';
import { WORKERS } from '../rig/workers.js';

export async function describeMachine(): Promise<string> {
  const { postgres, redis } = await ensurePrograms(say);
  const [postgresVersion, redisVersion, pgloaderVersion] = await Promise.all(
    [join(postgres.binDir, 'postgres'), join(redis.binDir, 'redis-server'), 'pgloader'].map(versionOf),
  );
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  return [
    '## Machine\n',
    `- ${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown CPU'}, ${memory}, ${type()} ${release()} ${arch()}`,
    `- Node ${process.versions.node}; one orchestrator and ${WORKERS} workers`,
    `- ${postgresVersion}, with the local stack's settings, and vacuumed only between timings`,
    `- ${redisVersion?.replace(/ sha=.*/, '')}`,
    `- ${pgloaderVersion ?? 'pgloader is not installed'}`,
  ].join('\n');
}
