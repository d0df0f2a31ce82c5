import { count, type MigrationView } from '#contracts';
import type { Page } from '../invocation.js';
import { indent, paragraphs, truncate } from './layout.js';
import type { Tone } from './style.js';
import { table } from './table.js';
import { harmless, harmlessLines } from './text.js';

const LONGEST_VALUE = 80;

const tones: Record<MigrationView['state'], Tone> = {
  waiting: 'dim',
  migrating: 'cyan',
  unsettled: 'yellow',
  failed: 'red',
  completed: 'green',
};

export function migrationProgress({ name, state, message, tables }: MigrationView): string {
  const begun = tables.flatMap((each) =>
    each.total === null ? [] : `${each.table} ${count(each.copied)} of ${count(each.total)}`,
  );
  return harmless([`Migration ${name}: ${state}`, ...begun].join(', ') + (message ? `. ${message}` : ''));
}

export function migrationReport(migrations: MigrationView[], page: Page): string[] {
  if (migrations.length === 0) return ['There are no migrations.'];
  return paragraphs(...migrations.map((migration) => migrationLines(migration, page)));
}

function migrationLines({ name, state, message, tables, unsettled }: MigrationView, page: Page): string[] {
  const { style } = page;
  const progress = tables.map((each) => [
    each.table,
    each.state,
    count(each.copied),
    each.total === null ? '-' : count(each.total),
  ]);
  const values = unsettled.map(({ value, records, matches }) => [
    truncate(harmless(JSON.stringify(value)), LONGEST_VALUE),
    count(records),
    count(matches),
  ]);
  const retry = page.command('migration', 'retry', name);
  const trouble =
    state === 'unsettled' && values.length > 0
      ? [
          ...table(style, ['VALUE', 'RECORDS', 'MATCHES'], values, ['RECORDS', 'MATCHES']),
          `Each value must match one record. Change the values or the targets, then: ${retry}`,
        ]
      : [
          ...(message ? harmlessLines(message) : []),
          ...(state === 'failed' || state === 'unsettled' ? [`To try again: ${retry}`] : []),
        ];
  return [
    `Migration ${name}: ${style(tones[state], state)}`,
    ...indent(paragraphs(table(style, ['TABLE', 'STATE', 'COPIED', 'TOTAL'], progress, ['COPIED', 'TOTAL']), trouble)),
  ];
}
