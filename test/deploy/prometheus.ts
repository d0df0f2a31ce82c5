import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { freePort } from '#local-stack';

/** Skips a test on a machine without the program, except in CI, which must install it. */
export function requireProgram(context: TestContext, program: 'prometheus' | 'promtool'): void {
  const isAbsent = spawnSync(program, ['--version']).error !== undefined;
  if (isAbsent && process.env.CI) throw new Error(`${program} is not on PATH; .ci/run should have installed it.`);
  if (isAbsent) console.warn(`Skipped "${context.task.name}": ${program} is not on PATH.`);
  context.skip(isAbsent, `${program} is not on PATH`);
}

export interface Sample {
  labels: Record<string, string>;
  value: number;
}

interface QueryReply {
  error?: string;
  data: { result: { metric: Record<string, string>; value: [number, string] }[] };
}

/** Starts a Prometheus that scrapes each job's `host:port` every two seconds, which is also as long as a scrape may take. */
export async function startPrometheus(dir: string, jobs: Record<string, string[]>) {
  const config = {
    global: { scrape_interval: '2s' },
    scrape_configs: Object.entries(jobs).map(([job_name, targets]) => ({ job_name, static_configs: [{ targets }] })),
  };
  await writeFile(join(dir, 'prometheus.yml'), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=tsdb', `--web.listen-address=${address}`];
  const server = spawn('prometheus', flags, { cwd: dir, stdio: 'ignore' });
  const exited = once(server, 'exit');
  return {
    async query(expression: string, atMs = Date.now()): Promise<Sample[]> {
      const parameters = new URLSearchParams({ query: expression, time: String(atMs / 1000) });
      const reply = await fetch(`http://${address}/api/v1/query?${parameters.toString()}`);
      const { error, data } = (await reply.json()) as QueryReply;
      if (error) throw new Error(`${expression}: ${error}`);
      return data.result.map(({ metric, value }) => ({ labels: metric, value: Number(value[1]) }));
    },
    async stop(): Promise<void> {
      server.kill('SIGKILL');
      await exited;
    },
  };
}
