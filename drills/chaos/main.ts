import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '#contracts';
import { runChaos } from './chaos.js';
import { faultPoints } from './faults/fault-points.js';
import { Findings } from './findings.js';
import { type Options, readOptions, USAGE } from './options.js';
import { report } from './report.js';
import { Rig } from './rig/rig.js';
import { makeWorkspace } from './rig/workspace.js';
import { faults } from './storm.js';

const kinds = [...faults.map(({ kind }) => kind), ...faultPoints.map(({ name }) => name)];

let options: Options;
try {
  options = readOptions(process.argv.slice(2), kinds);
} catch (error) {
  console.error(`${messageOf(error)}\n${USAGE}`);
  process.exit(2);
}

const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]).then(() => 'interrupted');
const workspace = await makeWorkspace(options.seed);
const findings = new Findings(join(workspace.dir, 'faults.log'));
console.log(`Seed ${options.seed}: an undisturbed round, then ${options.faults} faults. Logs are in ${workspace.dir}.`);

const startedAt = performance.now();
const rig = await Rig.open(workspace, findings);
const progress = setInterval(() => console.log(`${findings.faultCount} faults, ${findings.rounds} rounds`), 30_000);
const running = runChaos(rig, findings, options).catch((error: unknown) => findings.broken(messageOf(error)));
const wasInterrupted = (await Promise.race([running, interrupted])) === 'interrupted';
clearInterval(progress);

const failed = findings.violations.length > 0;
console.log(
  wasInterrupted ? 'Interrupted.' : report(findings, options, options.only ?? kinds, performance.now() - startedAt),
);
findings.close();
await rig.close();
if (failed) console.log(`The logs and the database are kept in ${workspace.dir}.`);
else await rm(workspace.dir, { recursive: true, force: true });
// After an interruption or an error, faults are still waiting to be lifted.
process.exit(wasInterrupted ? 130 : Number(failed));
