export type ErrorCode =
  | 'invalid_definitions'
  | 'invalid_request'
  | 'unauthorized'
  | 'forbidden'
  | 'too_large'
  | 'too_many_requests'
  | 'not_found'
  | 'conflict'
  | 'unavailable';

/** A place in a project's files; `file` is relative to the project's folder. */
export interface Place {
  file: string;
  line: number;
}

export interface Problem extends Place {
  message: string;
}

/** A refusal meant for the user: its message says where, what and what to do. */
export class CatenaError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }

  static invalidDefinitions(problems: Problem[]): CatenaError {
    const lines = problems.map(({ file, line, message }) => `${file} line ${line}: ${message}`);
    return new CatenaError('invalid_definitions', lines.join('\n'), problems);
  }
}

export function messageOf(error: unknown): string {
  // Node gives one with no message when each of a host's addresses refuses a connection.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
