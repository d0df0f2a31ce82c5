import type { Rows } from './rows.js';

/** Reports often end in a row of totals. A record may be called Total too, so this only gives cause for a note. */
export function notesOnLastRow(rows: Rows): string[] {
  const last = rows.count - 1;
  const start = Buffer.from(rows.raw(last).subarray(0, 100)).toString();
  if (!/^[\s,;|"]*(?:grand )?totals?:?\s*[,;|\t"]/i.test(start)) return [];
  return [
    `Line ${rows.line(last)} looks like a row of totals. It is imported like any other row; remove it if it is one.`,
  ];
}
