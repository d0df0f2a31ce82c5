import type { RunView } from '#contracts';

/** Shows a run while it is waited for. */
export interface Progress {
  /** How often it wants news, in milliseconds. */
  readonly intervalMs: number;
  update(run: RunView): void;
  say(remark: string): void;
  /** Makes way for the final report. */
  close(): void;
}
