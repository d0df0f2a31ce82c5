export * from './access.js';
export * from './api.js';
export type * from './browsing.js';
export * from './archive.js';
export * from './errors.js';
export * from './events.js';
export * from './runs.js';
export type * from './script-context.js';
export type * from './properties.js';
