export type * from './bundle.js';
export { compileProject } from './compile-project.js';
export { formatDuration, parseDuration } from './duration.js';
export { didYouMean, nearest } from './nearest.js';
export { CALLBACKS_QUEUE } from './queues.js';
export { readProject } from './read-project.js';
export type * from './source-definition.js';
export { describeSchedule, nextTick } from './ticks.js';
