export { columnKey, type Layout } from './find-header.js';
export { readCsv, type Feed } from './read-csv.js';
export { readFile } from './read-file.js';
export { rejectsCsvHeader, rejectsCsvRow } from './rejects-csv.js';
export { Rows, type Unreadable } from './rows.js';
export { SourceError } from './source-error.js';
export { splitRows } from './split-rows.js';
export { notesOnLastRow } from './totals-row.js';
