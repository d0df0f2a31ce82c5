export { runScript, type ScriptCall } from './run-script.js';
export { readWorkerEnv } from './secrets.js';
