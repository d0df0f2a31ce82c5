import { setTimeout as sleep } from 'node:timers/promises';
import type { Findings } from './findings.js';
import type { Operator } from './operator.js';
import { readJournal, type Workspace } from './rig/workspace.js';

/** The other system: it posts to each callback URL that a script has written down, until it gets an answer. */
export class Partner {
  private answered = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly operator: Operator,
    private readonly findings: Findings,
  ) {}

  /** Goes on for as long as `work` does. */
  async serve<Result>(work: Promise<Result>): Promise<Result> {
    const done = work.then(() => true);
    while (!(await Promise.race([done, sleep(200, false)]))) {
      const lines = (await readJournal(this.workspace)).filter((line) => line.startsWith('callback '));
      for (const line of lines.slice(this.answered)) await this.answer(new URL(line.split(' ')[1]!).pathname);
      this.answered = lines.length;
    }
    return work;
  }

  private async answer(path: string): Promise<void> {
    // Any orchestrator will do, as behind a load balancer.
    const status = await this.operator.ask('a callback to be heard', async ({ url }) => {
      const response = await fetch(url + path, { method: 'POST' });
      const text = await response.text();
      if (response.status >= 500) throw new Error(text);
      return response.status;
    });
    // A conflict is right where its script was abandoned, or a request that got no answer took effect.
    if (status !== 200 && status !== 409) this.findings.broken(`The callback ${path} was answered with ${status}.`);
  }
}
