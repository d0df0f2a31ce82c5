import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { devNull } from 'node:os';
import { promisify } from 'node:util';
import { freePort } from '#local-stack';
import { ApiClient } from '../../apps/cli/src/api/client.js';
import { WORKERS, type DrillCluster } from './cluster.js';
import type { Workspace } from './workspace.js';

// Grafana has no part in the drill.
const SERVICES = ['postgres', 'redis', 'orchestrator', 'worker', 'prometheus', 'alertmanager'];

/** Runs docker-compose.yml under a name, ports and volumes of its own, beside any cluster of the user's. */
export async function startOnContainers(workspace: Workspace, signal: AbortSignal): Promise<DrillCluster> {
  const ports = { api: await freePort(), prometheus: await freePort(), alertmanager: await freePort() };
  const token = randomBytes(24).toString('hex');
  const env = {
    ...process.env,
    CATENA_PROJECT_DIR: workspace.projectDir,
    CATENA_DATA_DIR: workspace.dataDir,
    CATENA_TOKEN: token,
    CATENA_PORT: String(ports.api),
    PROMETHEUS_PORT: String(ports.prometheus),
    ALERTMANAGER_PORT: String(ports.alertmanager),
  };
  const docker = (...args: string[]) =>
    promisify(execFile)('docker', args, { cwd: workspace.root, env, maxBuffer: Infinity });
  // Naming both files keeps out the user's .env and override file, which may lead to real data.
  const name = `catena-drill-${randomBytes(3).toString('hex')}`;
  const compose = (...args: string[]) =>
    docker('compose', '--project-name', name, '--file', 'docker-compose.yml', '--env-file', devNull, ...args);
  const stop = async () => {
    await compose('down', '--volumes', '--rmi', 'local', '--timeout', '1');
  };

  await requireEngine(compose);
  try {
    await compose('up', '--build', '--wait', '--scale', `worker=${WORKERS}`, ...SERVICES);
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    api: new ApiClient({ url: `http://127.0.0.1:${ports.api}`, token }, signal),
    // A node is named after its host, and a container's host name is its id.
    async killWorker({ node }) {
      await docker('kill', node);
      await docker('start', node);
    },
    async stalledGauge(chain) {
      const query = encodeURIComponent(`catena_chain_stalled{chain="${chain}"}`);
      type Reply = { data: { result: { value: [number, string] }[] } };
      const [series] = (await getJson<Reply>(ports.prometheus, `/api/v1/query?query=${query}`)).data.result;
      return series && Number(series.value[1]);
    },
    async alerts() {
      type Alert = { labels: { alertname: string }; annotations: { summary: string } };
      const alerts = await getJson<Alert[]>(ports.alertmanager, '/api/v2/alerts');
      return alerts.map(({ labels, annotations }) => `${labels.alertname}: ${annotations.summary}`);
    },
    stop,
  };
}

async function requireEngine(compose: (...args: string[]) => Promise<unknown>): Promise<void> {
  try {
    await compose('ps');
  } catch (error) {
    const reason = (error as { stderr?: string }).stderr?.trim() || 'docker is not on PATH';
    throw new Error(
      `--compose needs a running Docker engine with Compose (${reason}). Without it the drill needs neither.`,
    );
  }
}

async function getJson<Reply>(port: number, path: string): Promise<Reply> {
  const reply = await fetch(`http://127.0.0.1:${port}${path}`, { signal: AbortSignal.timeout(10_000) });
  if (!reply.ok) throw new Error(`${reply.url} answered ${reply.status}: ${await reply.text()}`);
  return (await reply.json()) as Reply;
}
