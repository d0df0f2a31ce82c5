import type { PropertyValue, PropertyView } from '#contracts';
import type { Page } from '../invocation.js';
import { truncate } from './layout.js';
import { table } from './table.js';
import { harmless } from './text.js';

const LONGEST_VALUE = 40;

const shown = (value: string | null): string => (value === null ? '-' : value === '' ? '""' : harmless(value));

export function propertyTable(properties: PropertyView[], { style }: Page): string[] {
  const rows = properties.flatMap(({ name, description, default: value, settings }) => [
    [name, '(default)', truncate(shown(value), LONGEST_VALUE), harmless(description ?? '')],
    ...settings.map((each) => [name, each.scope ?? '(everything)', truncate(shown(each.value), LONGEST_VALUE), '']),
  ]);
  return table(style, ['PROPERTY', 'SCOPE', 'VALUE', 'DESCRIPTION'], rows);
}

export function propertyLine({ name, scope, value, from }: PropertyValue): string {
  const origin = from === 'default' ? 'by default' : `as set for ${from === 'everything' ? from : `the ${from}`}`;
  return `${name} ${value === null ? 'has no value' : `is ${shown(value)}`}${scope ? ` in ${scope}` : ''}, ${origin}.`;
}
