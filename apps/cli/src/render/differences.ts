import type { Differences } from '#contracts';
import { truncate } from './layout.js';
import { harmless } from './text.js';

const WIDEST_VALUE = 60;

/** In quotes, so that spaces show and no text can pass for an empty field. */
export function shownValue(value: string | null): string {
  return value === null ? 'empty' : `"${truncate(harmless(value), WIDEST_VALUE)}"`;
}

export function changedValues(fields: Differences): string[] {
  return Object.entries(fields).map(
    ([name, [before, after]]) => `${harmless(name)}: ${shownValue(before)} → ${shownValue(after)}`,
  );
}
