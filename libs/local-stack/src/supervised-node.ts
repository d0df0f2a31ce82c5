import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '#contracts';
import { spawnNode, stopNode, type NodeOptions } from './local-node.js';
import { describeExit, type GuardedProcess } from './processes/guarded-process.js';
import type { Say } from './say.js';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
/** A node that lived this long was healthy, and its back-off starts over. */
const HEALTHY_AFTER_MS = 30_000;

/** One node of a local cluster, across its deaths. */
export class SupervisedNode {
  private node: GuardedProcess;
  private readonly stopping = new AbortController();

  constructor(
    private readonly name: string,
    private readonly options: NodeOptions,
  ) {
    this.node = spawnNode(name, options);
  }

  assertStarting(): void {
    if (this.node.exit) throw this.node.failure(`${describeExit(this.node.exit)} while starting`);
  }

  waitUntilReady(isReady: () => Promise<boolean>, limitMs: number): Promise<void> {
    return this.node.waitUntilReady(isReady, limitMs);
  }

  /** From now on, starts the node again whenever it dies. */
  keepAlive(say: Say): void {
    this.restartAfterDeaths(say).catch((error: unknown) => {
      if (!this.stopping.signal.aborted) say(`Could not start ${this.name} again: ${messageOf(error)}`);
    });
  }

  stop(): Promise<void> {
    this.stopping.abort();
    return stopNode(this.node);
  }

  private async restartAfterDeaths(say: Say): Promise<void> {
    const { signal } = this.stopping;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      const startedAt = performance.now();
      const exit = await this.node.exited;
      if (signal.aborted) return;
      if (performance.now() - startedAt > HEALTHY_AFTER_MS) pauseMs = FIRST_PAUSE_MS;
      say(`${this.name} ${describeExit(exit)}; starting it again in ${pauseMs / 1000} s. See ${this.options.logFile}`);
      await delay(pauseMs, undefined, { signal });
      if (signal.aborted) return;
      this.node = spawnNode(this.name, this.options);
    }
  }
}
