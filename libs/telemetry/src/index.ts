export { Scrape } from './scrape.js';
export { Log, createLog } from './log.js';
export { serveMetrics } from './metrics-server.js';
export { readRunLog } from './read-run-log.js';
export { RunLog } from './run-log.js';
export { type LogLabels, RunLogWriter } from './run-log-writer.js';
export { addTallies, foldTallies, readTallies } from './tally.js';
export { type PropertyScope, PropertyValues, type ScopedValues, scopeInForce } from './property-values.js';
