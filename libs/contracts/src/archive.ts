export const archiveActions = ['archived', 'cleared', 'deleted', 'restored', 'relinked', 'destroyed'] as const;
export type ArchiveAction = (typeof archiveActions)[number];

export interface ArchiveCount {
  table: string;
  action: ArchiveAction;
  records: number;
}

export interface RestoreConflict {
  table: string;
  /** The record's sys_id. */
  id: string;
  message: string;
}

export interface RestoreRequest {
  /** A SQL condition on the rule's archive tables. */
  where?: string | undefined;
  /** A record's sys_id, or its key with commas between the parts. */
  record?: string | undefined;
}

export interface ArchiveJobView {
  id: string;
  rule: string;
  /** `count` is a dry run: its counts are what `archive` would do. */
  kind: 'archive' | 'count' | 'restore' | 'destroy';
  state: 'queued' | 'running' | 'succeeded' | 'failed';
  message: string | null;
  createdAt: string;
  endedAt: string | null;
  counts: ArchiveCount[];
  conflictCount: number;
  /** The first hundred. */
  conflicts: RestoreConflict[];
}

export interface ArchiveRuleView {
  name: string;
  table: string;
  where: string;
  references: 'retain' | 'display';
  schedule: string | null;
  nextRunAt: string | null;
  destroyAfter: string | null;
  /** The newest first; at most five. */
  jobs: ArchiveJobView[];
}

export interface UnsettledValue {
  value: string;
  /** How many records hold it. */
  records: number;
  /** How many targets it matches: none, or several. */
  matches: number;
}

export interface MigrationView {
  /** An archive rule's name, or a live field as table.field. */
  name: string;
  kind: 'archive' | 'field';
  /** `unsettled` waits for people; `failed` for `migration retry`. */
  state: 'waiting' | 'migrating' | 'unsettled' | 'failed' | 'completed';
  message: string | null;
  plannedAt: string;
  completedAt: string | null;
  /** Since any of its tables last got further. */
  idleSeconds: number;
  tables: { table: string; state: 'waiting' | 'migrating' | 'completed'; copied: number; total: number | null }[];
  /** The thousand commonest. */
  unsettled: UnsettledValue[];
}
