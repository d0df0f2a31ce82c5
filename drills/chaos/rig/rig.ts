import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { QueryResultRow } from 'pg';
import { ConnectionLost, Database } from '#database';
import { type LocalServers, startServers } from '#local-stack';
import { waitFor } from '../../drill/wait.js';
import type { Findings } from '../findings.js';
import { ChaosNode, type Role } from './node.js';
import type { Workspace } from './workspace.js';

/** The servers and the nodes. Its own connections pass no proxy. */
export class Rig {
  readonly nodes = new Set<ChaosNode>();
  private readonly database: Database;
  private started = 0;
  private closed = false;

  private constructor(
    readonly workspace: Workspace,
    readonly servers: LocalServers,
    private readonly findings: Findings,
  ) {
    this.database = new Database(servers.databaseUrl);
  }

  static async open(workspace: Workspace, findings: Findings): Promise<Rig> {
    const servers = await startServers({ stateDir: join(workspace.dir, 'servers'), say: () => {} });
    return new Rig(workspace, servers, findings);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.nodes].map((node) => node.stop()));
    this.database.close();
    await this.servers.stop();
  }

  /** Gives the node once it has joined the cluster, or died. */
  async addNode(role: Role, armedAt?: string): Promise<ChaosNode> {
    const name = `${role}-${++this.started}`;
    const node = await ChaosNode.start({ role, name, armedAt }, this.workspace, this.servers);
    this.nodes.add(node);
    void node.exited.then(({ code, signal }) => {
      this.nodes.delete(node);
      if (node.stopped || (armedAt && signal === 'SIGKILL')) return;
      this.findings.broken(`Node ${name} ended by itself, with ${signal ?? `status ${code}`}.`);
    });
    if (this.closed) await node.stop();
    node.taken = true;
    await waitFor(`${name} to join`, async () => node.exit ?? (await this.isUp(node)));
    node.taken = false;
    return node;
  }

  /** The nodes that no fault has, nor is to have. */
  freeNodes(role: Role): ChaosNode[] {
    return [...this.nodes].filter(({ plan, taken }) => plan.role === role && !plan.armedAt && !taken);
  }

  /** Rides out a restart of PostgreSQL, so the statement must be safe to repeat. */
  async query<Row extends QueryResultRow>(sql: string, params?: unknown[]): Promise<Row[]> {
    for (;;) {
      try {
        return await this.database.query<Row>(sql, params);
      } catch (error) {
        if (!(error instanceof ConnectionLost) || this.closed) throw error;
        await sleep(100);
      }
    }
  }

  /** Makes each statement that writes these tables take a while at no cost in CPU, so that faults land inside batches. */
  async slowDown(tables: string[]): Promise<void> {
    await this.query(`create function dawdle() returns trigger language plpgsql
                      as $$ begin perform pg_sleep(tg_argv[0]::float8); return null; end $$`);
    for (const table of tables) {
      // Effects come a row at a time. The pause also gives each a later `sys_id` than the one before.
      const seconds = table.endsWith('_effect') ? 0.02 : 0.1;
      await this.query(`create trigger dawdle after insert on ${table} execute function dawdle('${seconds}')`);
    }
  }

  private async isUp({ plan, api }: ChaosNode): Promise<boolean> {
    if (plan.role === 'worker')
      return (await this.query('select from catena.node where name = $1', [plan.name])).length > 0;
    return api.nodes().then(Boolean, () => false);
  }
}
