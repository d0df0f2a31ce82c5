import { constants } from 'node:os';
import { CatenaError, type ErrorCode, type RunView } from '#contracts';
import { Interrupted } from './interruption.js';

export const ExitStatus = { succeeded: 0, failed: 1, usage: 2, rejectedRows: 3 } as const;

const usageErrors: ErrorCode[] = ['invalid_definitions', 'invalid_request', 'not_found'];

/** For a run that was waited for. */
export function exitStatusOfRun(run: RunView): number {
  if (run.state !== 'succeeded') return ExitStatus.failed;
  return run.imports.some(({ rows }) => rows.rejected > 0) ? ExitStatus.rejectedRows : ExitStatus.succeeded;
}

export function exitStatusOfError(error: unknown): number {
  // As a shell reports a command that the signal killed.
  if (error instanceof Interrupted) return 128 + constants.signals[error.signal];
  return error instanceof CatenaError && usageErrors.includes(error.code) ? ExitStatus.usage : ExitStatus.failed;
}
