import type { RecordLink } from './browsing.js';

/** A field's values as text; for a reference, its target's display text. */
export type Differences = Record<string, [before: string | null, after: string | null]>;

/** One of the changes that a dry run would make. */
export interface PreviewedChange {
  kind: 'insert' | 'update' | 'retire' | 'delete';
  table: string;
  /** The record's display text. */
  record: string;
  fields: Differences;
}

export interface UndoView {
  run: string;
  state: 'queued' | 'running' | 'succeeded' | 'failed';
  message: string | null;
  /** In the order that they are taken back. */
  imports: {
    name: string;
    reverted: number;
    /** Records that have been changed or referred to since, and stay as they are. */
    left: number;
    examples: RecordLink[];
  }[];
}

/** The import that wrote something. */
export interface Origin {
  run: string;
  chain: string;
  import: string;
  source: string;
  at: string;
}

export interface FieldHistory {
  field: string;
  value: string | null;
  /** Null where the field is empty, was set by something other than an import, or its history is no longer kept. */
  setBy: Origin | null;
  refused: { source: string; value: string | null; why: string }[];
}

export interface HistoryView extends RecordLink {
  retiredAt: string | null;
  /** Whether a script or a person has written to it since an import last did. */
  changedSince: boolean;
  fields: FieldHistory[];
  /** Newest first; at most 200. */
  changes: (Origin & { kind: 'created' | 'updated'; fields: Differences })[];
}
