import { type FieldHistory, type HistoryView, localTime, type Origin } from '#contracts';
import type { Page } from '../invocation.js';
import { changedValues, shownValue } from './differences.js';
import { indent, paragraphs } from './layout.js';
import { table } from './table.js';
import { harmless } from './text.js';

export function historyReport(view: HistoryView, { style }: Page): string[] {
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? [style('bold', title), ...indent(lines)] : [];
  return paragraphs(
    [
      `${style('bold', harmless(`${view.table} ${view.display}`))}  ${style('dim', view.id)}`,
      ...(view.retiredAt ? [style('yellow', `Retired at ${localTime(view.retiredAt)}.`)] : []),
      ...(view.changedSince ? [style('yellow', 'Something other than an import has changed it since.')] : []),
    ],
    table(style, ['FIELD', 'VALUE', 'SOURCE', 'RUN', 'WHEN'], view.fields.map(fieldRow), ['RUN']),
    section('Refused', view.fields.flatMap(refusals)),
    section(
      'Changes, newest first',
      view.changes.flatMap((change) => [
        `${style('dim', localTime(change.at))}  ${change.kind} by ${writer(change)}`,
        ...indent(changedValues(change.fields)),
      ]),
    ),
  );
}

function fieldRow({ field, value, setBy }: FieldHistory): string[] {
  const origin = setBy ? [harmless(setBy.source), setBy.run, localTime(setBy.at)] : [value === null ? '' : 'unknown'];
  return [harmless(field), shownValue(value), ...origin];
}

function refusals({ field, refused }: FieldHistory): string[] {
  return refused.map(({ source, value, why }) => harmless(`${field}: ${shownValue(value)} from ${source}. ${why}`));
}

function writer(origin: Origin): string {
  return harmless(`${origin.source}, in run ${origin.run} (${origin.chain}/${origin.import})`);
}
