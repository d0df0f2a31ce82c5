import {
  elapsed,
  localTime,
  type LogEntry,
  type LogLevel,
  type NodeView,
  relativeTime,
  type RunSummary,
} from '#contracts';
import type { Page } from '../invocation.js';
import { runStateWord } from './states.js';
import type { Tone } from './style.js';
import { table } from './table.js';
import { harmless, harmlessLines } from './text.js';

export function runTable(runs: RunSummary[], { style }: Page): string[] {
  if (runs.length === 0) return [];
  const rows = runs.map((run) => [
    run.id,
    harmless(run.chain),
    runStateWord(style, run),
    run.trigger,
    localTime(run.createdAt),
    elapsed(run.durationMs),
  ]);
  return table(style, ['RUN', 'CHAIN', 'STATE', 'TRIGGER', 'STARTED', 'TOOK'], rows, ['RUN', 'TOOK']);
}

export function nodeTable(nodes: NodeView[], { style }: Page, now: number): string[] {
  if (nodes.length === 0) return [];
  const rows = nodes.map((node) => [
    harmless(node.name),
    node.role,
    String(node.pid),
    String(node.running),
    relativeTime(node.joinedAt, now),
  ]);
  return table(style, ['NODE', 'ROLE', 'PID', 'RUNNING', 'JOINED'], rows, ['PID', 'RUNNING']);
}

const levelTones: Record<LogLevel, Tone> = { debug: 'dim', info: 'cyan', warn: 'yellow', error: 'red' };

/** A message's further lines are indented, so that none can pass for an entry of its own. */
export function logLines(entry: LogEntry, { style }: Page): string[] {
  const [first, ...rest] = harmlessLines(entry.message);
  const data = Object.entries(entry.data ?? {}).map(([name, value]) => harmless(`${name}=${JSON.stringify(value)}`));
  const line = [
    style('dim', localTime(entry.time)),
    style(levelTones[entry.level], entry.level.padEnd(5)),
    style('dim', harmless(entry.node)),
    entry.import === null ? '' : `${harmless(entry.import)}:`,
    first,
    style('dim', data.join(' ')),
  ];
  return [line.filter(Boolean).join(' '), ...rest.map((more) => `    ${more}`)];
}
