import { type LogFn, pino } from 'pino';

/** The node's JSON log. A class, so that it can be injected. */
export abstract class Log {
  abstract isLevelEnabled(level: string): boolean;
  abstract debug: LogFn;
  abstract info: LogFn;
  abstract warn: LogFn;
  abstract error: LogFn;
}

export function createLog(node: string, level: string): Log {
  return pino({
    level,
    base: { node, pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    // pg hangs its whole client, password included, on some errors.
    serializers: { err: (error: unknown) => (error instanceof Error ? error.stack : String(error)) },
  });
}
