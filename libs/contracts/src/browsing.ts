import type { ChainStatus } from './api.js';
import type { RunSummary } from './runs.js';

/** GET /chains gives a list of these. */
export interface ChainOverview extends ChainStatus {
  /** Newest first. */
  recentRuns: RunSummary[];
}

/** GET /chains/:chain. */
export interface ChainView extends ChainOverview {
  overlap: 'skip' | 'queue' | 'replace';
  /** Depth first, in written order. `after` names an import's parents. */
  imports: { name: string; table: string; after: string[]; queue: string; postImport: string | null }[];
}

export interface FieldView {
  name: string;
  type: string;
  required: boolean;
  /** The table that a reference points to. */
  references: string | null;
}

/** GET /tables gives a list of these, and GET /tables/:table one. */
export interface TableView {
  name: string;
  key: string[];
  fields: FieldView[];
  /** How many records it has. In a large table this is PostgreSQL's estimate. */
  records: number;
  estimated: boolean;
}

export interface RecordLink {
  table: string;
  /** The record's `sys_id`. */
  id: string;
  display: string;
}

/** GET /tables/:table/records gives a page of these. */
export interface RecordView extends RecordLink {
  /** By field. All but references are text, so that no number loses digits. Lists cut long values short. */
  values: Record<string, string | RecordLink | null>;
  createdAt: string;
  updatedAt: string;
}

/** GET /tables/:table/records/:record. */
export interface RecordDetail extends RecordView {
  /** One for each field that may refer to it. `more` says that counting stopped at `count`. */
  inbound: { table: string; field: string; count: number; more: boolean; examples: RecordLink[] }[];
}

/** An event of GET /changes. It says what to read again; after `ready`, that is everything. */
export type Change =
  { topic: 'ready' | 'chains' | 'cluster' | 'events' | 'definitions' } | { topic: 'run'; id: string };
