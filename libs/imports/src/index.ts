export { discardImportSet, type ImportSetSummary, readImportSets } from './import-set-summary.js';
export { readRejectedRows, readRejectGroups, rejectsAsCsv } from './read-rejects.js';
export { type ImportJob, runImport } from './run-import.js';
export { countRejects, pageRejects } from './rejects-by-reason.js';
