import type { LogLevel } from '#contracts';

/** A pipe beside the IPC channel, on which the child can ask and block for the answer. It carries JSON lines. */
export const BLOCKING_FD = 4;

export type BlockingMessage = { kind: 'env'; name: string } | { kind: 'out-of-memory' };

export interface Start {
  kind: 'start';
  /** The bundled script, in a folder of its own. */
  file: string;
  /** The context's plain properties. */
  properties: object;
  /** The context's methods that the worker carries out. */
  methods: string[];
}

export type ToChild =
  | Start
  | { kind: 'rows'; call: number; rows: unknown[] }
  | { kind: 'reply'; call: number; value?: unknown; error?: { message: string; code?: string | undefined } };

export type FromChild =
  | { kind: 'call'; call: number; method: string; args: unknown[] }
  | { kind: 'log'; level: LogLevel; message: string; json: string | undefined }
  | { kind: 'returned' }
  | { kind: 'threw'; message: string };

export const MAX_LOG_LINES = 10_000;
export const MAX_MESSAGE_BYTES = 64 << 20;
