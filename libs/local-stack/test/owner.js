// Owns a local cluster as `catena dev` does, for tests that kill it. Runs the built lib.
import { fileURLToPath } from 'node:url';

const lib = await import(new URL('../../../dist/libs/local-stack/src/index.js', import.meta.url).href);
const projectDir = process.argv[2];
const bin = fileURLToPath(new URL('stand-in-node.js', import.meta.url));

const cluster = await lib.startLocalCluster({
  projectDir,
  dataDir: projectDir,
  bin,
  workers: 1,
  schedules: false,
  say() {},
});
await lib.writeAddress(lib.stateDirOf(projectDir), cluster);
process.on('SIGINT', () => void cluster.stop());
console.log(cluster.databaseUrl);
