import type { PreviewedChange } from './history.js';

export const runStates = ['queued', 'running', 'succeeded', 'failed', 'stalled', 'cancelled', 'superseded'] as const;
export type RunState = (typeof runStates)[number];
export const importStates = [
  'pending',
  'running',
  'waiting',
  'succeeded',
  'skipped',
  'failed',
  'stalled',
  'cancelled',
] as const;
export type ImportState = (typeof importStates)[number];
export const phases = ['pre-import', 'load', 'transform', 'post-import'] as const;
export type Phase = (typeof phases)[number];
export const stallReasons = ['abandoned', 'restart_limit', 'callback_overdue', 'no_progress', 'no_worker'] as const;
export type StallReason = (typeof stallReasons)[number];
export type ThreadClass = 'scheduler' | 'user';

export const attemptOutcomes = [
  'succeeded',
  'failed',
  // Its node died or was cut off, and a new attempt was queued.
  'restarted',
  // Its node died, and it is a user thread.
  'abandoned',
  // Its node died once more than `maxRestarts` allows.
  'held',
  // Its node was told to stop, and passed the work on.
  'handed_over',
  // It met a passing fault, and a new attempt was queued.
  'retried',
  'cancelled',
] as const;
export type AttemptOutcome = (typeof attemptOutcomes)[number];

export const rowOutcomes = ['inserted', 'updated', 'unchanged', 'skipped', 'rejected'] as const;

/** `read` is always the sum of the others. */
export type RowCounts = Record<'read' | (typeof rowOutcomes)[number], number>;

export interface AttemptView {
  phase: Phase;
  node: string;
  /** The node's process. */
  pid: number;
  outcome: AttemptOutcome | null;
  startedAt: string;
  endedAt: string | null;
}

export interface ImportView {
  name: string;
  table: string;
  after: string[];
  state: ImportState;
  /** Why it is stalled; null in every other state. */
  reason: StallReason | null;
  /** Why it failed, stalled or was skipped, in a sentence. */
  message: string | null;
  /** The phase it is in or ended in; null until it starts. */
  phase: Phase | null;
  rows: RowCounts;
  /** The rows in the import set; null until the source has been read to its end. */
  totalRows: number | null;
  /** Records retired or deleted for being absent. */
  removed: number;
  /** In a dry run: a few of each kind of change that it would make. */
  preview: PreviewedChange[] | null;
  /** Remarks that stop nothing, such as unused columns. */
  notes: string[];
  /** While it waits: when its next `later` call is due, or else when it will stall as overdue. */
  wakeAt: string | null;
  /** What the post-import script last gave to `ctx.checkpoint`. */
  checkpoint: unknown;
  durationMs: number | null;
  attempts: AttemptView[];
}

export interface RunSummary {
  id: string;
  chain: string;
  state: RunState;
  trigger: 'manual' | 'schedule';
  dryRun: boolean;
  /** Whether its changes have been, or are being, taken back. */
  undone: boolean;
  /** Why it was cancelled or superseded. */
  message: string | null;
  createdAt: string;
  /** From its start to its end or stall, or to now. */
  durationMs: number;
}

export interface RunView extends RunSummary {
  version: number;
  /** Depth first, in written order. */
  imports: ImportView[];
}
