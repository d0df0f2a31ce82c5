import { appendFileSync } from 'node:fs';

/** What a chaos run has done and found so far. */
export class Findings {
  readonly faults = new Map<string, number>();
  readonly violations: string[] = [];
  readonly takeOversMs: number[] = [];
  rounds = 0;
  resumes = 0;
  reprocesses = 0;
  private closed = false;

  /** The timeline's times are written as in the nodes' log, to be read beside it. */
  constructor(private readonly timeline: string) {}

  get faultCount(): number {
    return [...this.faults.values()].reduce((sum, count) => sum + count, 0);
  }

  /** What goes wrong while the cluster is taken down says nothing about it. */
  close(): void {
    this.closed = true;
  }

  note(text: string): void {
    if (!this.closed) appendFileSync(this.timeline, `${new Date().toISOString()} ${text}\n`);
  }

  landed(kind: string, target: string): void {
    this.faults.set(kind, (this.faults.get(kind) ?? 0) + 1);
    this.note(`${kind} ${target}`);
  }

  broken(violation: string): void {
    this.violations.push(violation);
    this.note(`BROKEN ${violation}`);
  }
}
