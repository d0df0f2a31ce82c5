export { runAlone, SharedHosts } from './script-hosts.js';
export type { CallOutcome, CallScope, ScriptCall, ScriptMethods } from './script-session.js';
export { ScriptTransaction } from './script-transaction.js';
export { readWorkerEnv } from './secrets.js';
