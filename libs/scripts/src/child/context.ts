import { inspect } from 'node:util';
import type { LogLevel, LogMethod, ScriptContext } from '#contracts';
import { MAX_LOG_LINES, type Start } from '../messages.js';
import { askAndBlock, call, tell } from './calls.js';

const MAX_TEXT = 64_000;
let linesLogged = 0;

export function createContext({ properties, methods }: Start): ScriptContext {
  const context: ScriptContext = {
    state: undefined,
    ...properties,
    ...Object.fromEntries(methods.map((method) => [method, (...args: unknown[]) => call(method, args)])),
    db: { query: (sql, params) => call('query', [sql, params]) as Promise<never[]> },
    log: { debug: logAt('debug'), info: logAt('info'), warn: logAt('warn'), error: logAt('error') },
    async checkpoint(state = context.state) {
      await call('checkpoint', [JSON.stringify(state)]);
      context.state = state;
    },
    env(name) {
      const { value, error } = askAndBlock({ kind: 'env', name });
      if (error) throw new Error(error);
      return value;
    },
  };
  return context;
}

function logAt(level: LogLevel): LogMethod {
  return (first: unknown, second?: unknown) => {
    // One more than the limit, so that the worker can say that it was passed.
    if (level !== 'debug' && linesLogged++ > MAX_LOG_LINES) return;
    const [data, message] = typeof first === 'object' ? [first, second] : [second, first];
    const text = typeof message === 'string' ? message : message === undefined ? '' : inspect(message);
    tell({ kind: 'log', level, message: text.slice(0, MAX_TEXT), json: data === undefined ? undefined : toJson(data) });
  };
}

function toJson(data: unknown): string {
  try {
    const json = JSON.stringify(
      data instanceof Error || typeof data !== 'object' ? { value: data } : data,
      (_, value: unknown) =>
        value instanceof Error ? value.message : typeof value === 'bigint' ? String(value) : value,
    );
    return json.length <= MAX_TEXT ? json : JSON.stringify({ omitted: `${json.length} characters of data` });
  } catch {
    return JSON.stringify({ omitted: 'data that JSON cannot hold' });
  }
}
