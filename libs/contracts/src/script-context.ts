import type { RowCounts } from './runs.js';

export interface ScriptDatabase {
  /**
   * Runs one statement in the script's transaction, which commits with the next checkpoint or when the script returns.
   * 64-bit integers, decimals and dates come back as strings.
   */
  // oxlint-disable-next-line typescript/no-explicit-any -- only the script's author knows what a query gives
  query<Row = Record<string, any>>(sql: string, params?: readonly unknown[]): Promise<Row[]>;
}

export interface LogMethod {
  (message: string): void;
  (data: object, message?: string): void;
}

/** Lines are kept even when the script's writes are not. */
export type ScriptLog = Record<'debug' | 'info' | 'warn' | 'error', LogMethod>;

export interface ImportSetInfo {
  id: string;
  table: string;
  rows: RowCounts;
}

export interface ScriptContext<State = unknown> {
  db: ScriptDatabase;
  log: ScriptLog;
  /** What the last checkpoint recorded, in this attempt or an earlier one; undefined before the first. */
  state: State | undefined;
  /** Commits the writes so far, together with a JSON value that a later attempt finds in `state`. */
  checkpoint(state?: State): Promise<void>;
  /** A variable of the worker's environment. Its value is scrubbed from logs and errors. */
  env(name: string): string | undefined;
}

export interface ImportContext<State = unknown> extends ScriptContext<State> {
  run: { id: string; chain: string; import: string };
}

export interface PreImportContext<State = unknown> extends ImportContext<State> {
  /** Once the script returns, skips this import and those after it. */
  skip(reason: string): void;
}

export interface PostImportContext<State = unknown> extends ImportContext<State> {
  importSet: ImportSetInfo;
}
