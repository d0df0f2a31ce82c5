import type { ErrorCode, Problem } from './errors.js';
import type { RunSummary, StallReason, ThreadClass } from './runs.js';

/** Every route below is under this prefix, and needs `Authorization: Bearer <token>`. */
export const API_PREFIX = '/api/v1';

/** The body of every reply that is not a 2xx. */
export interface ErrorReply {
  error: { code: ErrorCode | 'internal'; message: string; problems?: Problem[] };
}

/** Lists take `?limit=` (at most 1000) and `?cursor=`, which is the `next` of the page before. */
export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** PUT /definitions. Paths are relative to the project's folder, with forward slashes. */
export interface ProjectSource {
  /** catena.yaml and the files it includes, as written. */
  files: Record<string, string>;
  /** Each script that the files name, bundled into one ES module with an inline source map. */
  scripts: Record<string, string>;
}

export interface ApplyResult {
  version: number;
  /** False where this very project was already the newest version. */
  changed: boolean;
  /** One sentence for each change made to the tables. */
  schemaChanges: string[];
}

/** POST /chains/:chain/runs gives a RunView, as do GET /runs/:id and POST /runs/:id/cancel. */
export interface StartRequest {
  only?: string | undefined;
  /** Shows what would change, and changes nothing. */
  dryRun?: boolean | undefined;
  /** Incremental sources ignore their marks. */
  full?: boolean | undefined;
  /** By import: the id of an upload to read in place of its source. */
  uploads?: Record<string, string> | undefined;
}

/** POST /runs/:id/resume gives a RunView. */
export interface ResumeRequest {
  /** The word `import`, to repeat the broken import, or the name of an import to repeat with all that follow it. */
  from?: string | undefined;
  skip?: boolean | undefined;
  latest?: boolean | undefined;
  /** Approves, this once, the removals that `maxAbsent` stopped. */
  allowAbsent?: boolean | undefined;
}

/** POST /chains/:chain/pause and /unpause give one of these. */
export interface ChainStatus {
  name: string;
  paused: boolean;
  /** Such as `0 2 * * * (Europe/Berlin)` or `every 15m`; null for a chain that runs on demand. */
  schedule: string | null;
  nextRunAt: string | null;
  lastRun: RunSummary | null;
  lastSuccessAt: string | null;
  /** The newest failed run that no resume, cancel or later success has cleared. */
  failedRun: string | null;
  stalls: { run: string; import: string; reason: StallReason; since: string; resumable: boolean }[];
}

export interface QueueStatus {
  name: string;
  thread: ThreadClass;
  queued: number;
  running: number;
  oldestQueuedSeconds: number;
}

/** GET /nodes gives a list of the living ones. */
export interface NodeView {
  id: number;
  name: string;
  role: 'orchestrator' | 'worker';
  pid: number;
  joinedAt: string;
  /** Attempts in progress. */
  running: number;
}

/** GET /status. `version` is null until a project has been applied. */
export interface StatusView {
  version: number | null;
  chains: ChainStatus[];
  queues: QueueStatus[];
  nodes: NodeView[];
}

export const logLevels = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof logLevels)[number];

/** GET /runs/:id/logs?import=&level=&text= gives a page of these, oldest first. */
export interface LogEntry {
  id: string;
  time: string;
  level: LogLevel;
  import: string | null;
  attempt: string | null;
  node: string;
  message: string;
  data: Record<string, unknown> | null;
}

export type RejectReason =
  | 'malformed_row'
  | 'invalid_value'
  | 'missing_key'
  | 'missing_value'
  | 'duplicate_key'
  | 'possible_duplicate'
  | 'other_class'
  | 'transform_failed'
  | 'missing_reference'
  | 'ambiguous_reference'
  | 'refused_by_database';

/** GET /runs/:id/rejects/rows?import=&reason=&column= gives a page of these, in file order. */
export interface RejectedRow {
  import: string;
  file: string;
  /** What `line` counts in that file or page; lines, where it is not given. */
  unit?: 'line' | 'row';
  line: number;
  column: string | null;
  value: string | null;
  reason: RejectReason;
  message: string;
}

/**
 * GET /runs/:id/rejects?import= gives a list of these, largest first.
 * GET /runs/:id/rejects/csv?import= gives one import's rejected rows as CSV; it needs `import` only where several have any.
 */
export interface RejectGroup {
  import: string;
  reason: RejectReason;
  column: string | null;
  count: number;
  /** The first few. */
  examples: RejectedRow[];
}

/** POST /sql, with `{ query }`. Values are as JSON holds them exactly: 64-bit integers and decimals are strings. */
export interface SqlResult {
  columns: string[];
  rows: unknown[][];
}
