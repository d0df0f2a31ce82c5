import Papa from 'papaparse';
import type { Layout } from './find-header.js';

/** The first column of a file of rejected rows. What the rows that loaded had settled follows it as a query string. */
const REJECTION_COLUMN = 'catena_rejection';

/** What a header's first column says of its file. */
export function readRejectionColumn(first = ''): Pick<Layout, 'guarded' | 'settled'> {
  const [name, query] = first.split('?');
  if (name !== REJECTION_COLUMN) return { guarded: false };
  return query ? { guarded: true, settled: Object.fromEntries(new URLSearchParams(query)) } : { guarded: true };
}

// A spreadsheet would run these as formulas. Leading apostrophes are part of the pattern so that the guard can be undone.
const formula = /^'*[=+\-@\t\r]/;
const plainNumber = /^[+-][\d.,]+$/;

const guardCell = (cell: string): string => (formula.test(cell) && !plainNumber.test(cell) ? `'${cell}` : cell);

export const unguardCell = (cell: string): string => (cell[0] === "'" && formula.test(cell) ? cell.slice(1) : cell);

function csvLine({ delimiter, guarded }: Layout, first: string, cells: string[]): string {
  // Rows rejected a second time already have a rejection column.
  const rest = guarded ? cells.slice(1).map(unguardCell) : cells;
  return `${Papa.unparse([[first, ...rest].map(guardCell)], { delimiter })}\r\n`;
}

export function rejectsCsvHeader(layout: Layout): string {
  const settled = new URLSearchParams(layout.settled).toString();
  return `\uFEFF${csvLine(layout, settled ? `${REJECTION_COLUMN}?${settled}` : REJECTION_COLUMN, layout.columns)}`;
}

/** A rejected row with its reason, as text that opens safely in a spreadsheet and can be imported again. */
export function rejectsCsvRow(layout: Layout, raw: Buffer, reason: string): string {
  // Papa.parse would drop a leading U+FEFF from the row.
  const parser = new Papa.Parser({ delimiter: layout.delimiter, newline: '\n' });
  const [cells = []] = (parser.parse(raw.toString(), 0, false) as { data: string[][] }).data;
  if (layout.trailingDelimiter && cells.length === layout.columns.length + 1 && cells.at(-1) === '') cells.pop();
  return csvLine(layout, reason, cells);
}
