export { Scrape } from './scrape.js';
export { Log, createLog } from './log.js';
export { serveMetrics } from './metrics-server.js';
export { type LogLabels, RunLog, RunLogWriter, readRunLog } from './run-log.js';
export { type Tally, type TallyName, addTallies, foldTallies, readTallies } from './tally.js';
export { type PropertyScope, PropertyValues, type ScopedValues, scopeInForce } from './property-values.js';
