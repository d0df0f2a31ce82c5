import type { SqlResult } from '#contracts';
import type { Page } from '../invocation.js';
import { table } from './table.js';
import { harmless } from './text.js';

export function sqlTable({ columns, rows }: SqlResult, { style }: Page): string[] {
  const headings = distinct(columns).map(harmless);
  const numeric = headings.filter((_, i) => rows.every((row) => row[i] === null || isNumeric(row[i])));
  const cell = (value: unknown) =>
    value === null ? style('dim', 'NULL') : harmless(typeof value === 'string' ? value : JSON.stringify(value));
  return table(
    style,
    headings,
    rows.map((row) => row.map(cell)),
    numeric,
  );
}

export function rowObjects({ columns, rows }: SqlResult): Record<string, unknown>[] {
  const names = distinct(columns);
  return rows.map((row) => Object.fromEntries(names.map((name, i) => [name, row[i]])));
}

/** A join may give two columns one name; the second becomes `name_2`, so that no value is lost. */
function distinct(columns: string[]): string[] {
  const taken = new Set(columns);
  return columns.map((name, i) => {
    if (columns.indexOf(name) === i) return name;
    let n = 2;
    while (taken.has(`${name}_${n}`)) n++;
    taken.add(`${name}_${n}`);
    return `${name}_${n}`;
  });
}

function isNumeric(value: unknown): boolean {
  return typeof value === 'number' || (typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value));
}
