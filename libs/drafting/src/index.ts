export { type Draft, draftProject, type DraftedTable } from './draft-project.js';
export type { SampleFile } from './survey-files.js';
