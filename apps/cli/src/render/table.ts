import { columns } from './layout.js';
import type { Style } from './style.js';

/** `numeric` names the headings whose columns are aligned on the right. */
export function table(style: Style, headings: string[], rows: string[][], numeric: string[] = []): string[] {
  const header = headings.map((heading) => style('dim', heading));
  return columns([header, ...rows], (column) => numeric.includes(headings[column] ?? ''));
}
