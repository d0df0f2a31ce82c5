export { readAddress, writeAddress, type Address } from './address.js';
export { startLocalCluster, type LocalCluster, type LocalClusterOptions } from './local-cluster.js';
export { startNode, type LocalNode, type NodeOptions } from './local-node.js';
export type { Exit } from './processes/guarded-process.js';
export { freePort } from './ports.js';
export { ensurePrograms, type Programs } from './programs/ensure-programs.js';
export { startServers, type LocalServers } from './servers/start-servers.js';
export { stateDirOf } from './state-dir.js';
