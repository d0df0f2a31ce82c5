import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Rig } from '../rig/rig.js';
import { PEERS_DIR } from './job-queue-package.js';
import type { JobQueue } from './job-queues.js';

type Step = 'queue' | 'work' | 'stop' | 'clear';

/** Our end of bench/peers/main.js. */
export class JobQueueProcess {
  private readonly ended: Promise<never>;

  private constructor(
    name: string,
    private readonly child: ChildProcess,
  ) {
    this.ended = once(child, 'exit').then(([code, signal]) => {
      throw new Error(`${name} ended with ${code ?? signal}.`);
    });
  }

  static async start({ server, redisUrl }: Rig, { name, driver, settings }: JobQueue): Promise<JobQueueProcess> {
    const child = fork(join(PEERS_DIR, 'main.js'), {
      // The passwords stay out of the list of processes.
      env: { ...process.env, PEER: JSON.stringify({ driver, settings, databaseUrl: server.url, redisUrl }) },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const started = new JobQueueProcess(name, child);
    await started.reply();
    return started;
  }

  async do(step: Step, argument?: number): Promise<void> {
    this.child.send({ step, argument });
    await this.reply();
  }

  /** Gives up on the work if this process ends first. */
  whileAlive<Result>(work: Promise<Result>): Promise<Result> {
    return Promise.race([work, this.ended]);
  }

  async end(): Promise<void> {
    if (this.child.connected) this.child.disconnect();
    await this.ended.catch(() => {});
  }

  private reply(): Promise<unknown> {
    return this.whileAlive(once(this.child, 'message'));
  }
}
