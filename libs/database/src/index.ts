export { escapeIdentifier as quote, escapeLiteral as literal } from 'pg';
export { connectionUrl } from './connection-url.js';
export { copyText, storableText } from './copy-text.js';
export { Database } from './database.js';
export { ConnectionLost, isBusyTable, isDeadlock, isFenced, isRefusedData, sqlState } from './faults.js';
export { migrate } from './migrate.js';
export type { Statement } from './pipeline.js';
export { Queryable } from './queryable.js';
export { Transaction } from './transaction.js';
