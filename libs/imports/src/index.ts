export { discardImportSet, type ImportSetSummary, readImportSets } from './import-set-summary.js';
export { rejectsAsCsv } from './read-rejects.js';
export { runImport } from './run-import.js';
export { chooseSources, MAX_UPLOAD_BYTES, type SourceChoices, storeUpload } from './uploads.js';
export { countRejects, pageRejects } from './rejects-by-reason.js';
export { assertRejectsKept } from './assert-rejects-kept.js';
export { previewImport } from './dry-run.js';
export { readHistory } from './read-history.js';
export { takeBackImportSets } from './take-back-import-sets.js';
