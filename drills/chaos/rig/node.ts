import { join } from 'node:path';
import { type Exit, freePort, type LocalNode, type LocalServers, startNode } from '#local-stack';
import { ApiClient } from '../../../apps/cli/src/api/client.js';
import { TcpProxy } from './proxy.js';
import type { Workspace } from './workspace.js';

export type Role = 'orchestrator' | 'worker';

export interface NodePlan {
  role: Role;
  name: string;
  /** The fault point at which it is to die, as `CATENA_FAULT` takes it. */
  armedAt: string | undefined;
}

/** A node's process, behind proxies of its own. */
export class ChaosNode {
  exit: Exit | undefined;
  readonly exited: Promise<Exit>;
  /** This run has sent it a signal to end it. */
  stopped = false;
  /** A fault has it, so no other picks it and the operator passes it by. */
  taken = false;

  private constructor(
    readonly plan: NodePlan,
    private readonly child: LocalNode,
    readonly postgres: TcpProxy,
    readonly redis: TcpProxy,
    readonly url: string,
    readonly api: ApiClient,
    readonly metricsUrl: string,
  ) {
    this.exited = child.exited.then((exit) => {
      postgres.close();
      redis.close();
      return (this.exit = exit);
    });
  }

  static async start(plan: NodePlan, workspace: Workspace, servers: LocalServers): Promise<ChaosNode> {
    const [postgres, redis] = await Promise.all([TcpProxy.open(servers.databaseUrl), TcpProxy.open(servers.redisUrl)]);
    const [port, metricsPort] = plan.role === 'orchestrator' ? [await freePort(), await freePort()] : [];
    const child = startNode({
      role: plan.role,
      bin: workspace.bin,
      logFile: join(workspace.dir, 'nodes.log'),
      env: {
        DATABASE_URL: postgres.url,
        REDIS_URL: redis.url,
        CATENA_NODE_NAME: plan.name,
        CATENA_DATA_DIR: workspace.dir,
        CATENA_HOST: '127.0.0.1',
        CATENA_PORT: port?.toString(),
        CATENA_METRICS_PORT: metricsPort?.toString(),
        CATENA_TOKEN: workspace.token,
        CATENA_SCHEDULES: 'on',
        // Shorter than a script takes, so that some finish within it and some are abandoned.
        CATENA_GRACE: '1s',
        CATENA_FAULT: plan.armedAt,
        CHAOS_JOURNAL: workspace.journal,
        // Scripts' folders, which a killed node leaves behind.
        TMPDIR: workspace.scratch,
      },
    });
    const url = `http://127.0.0.1:${port}`;
    const api = new ApiClient({ url, token: workspace.token });
    return new ChaosNode(plan, child, postgres, redis, url, api, `http://127.0.0.1:${metricsPort}/metrics`);
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT'): void {
    if (!this.exit && !this.stopped) process.kill(this.child.pid, signal);
  }

  async stop(signal: 'SIGKILL' | 'SIGTERM' = 'SIGKILL'): Promise<void> {
    this.stopped = true;
    await this.child.stop(signal);
    await this.exited;
  }
}
