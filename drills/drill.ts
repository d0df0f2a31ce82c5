import { fileURLToPath } from 'node:url';
import { messageOf } from '#contracts';
import { startOnContainers } from './drill/on-containers.js';
import { startOnProcesses } from './drill/on-processes.js';
import { Report } from './drill/report.js';
import { walkThrough } from './drill/scenario.js';
import { makeWorkspace } from './drill/workspace.js';

// This file runs from dist/drills.
const root = fileURLToPath(new URL('../..', import.meta.url));

async function drill(onContainers: boolean, signal: AbortSignal): Promise<Report> {
  const report = new Report(console.log, signal);
  const workspace = await makeWorkspace(root);
  try {
    console.log(
      onContainers ? 'Building the image and starting containers.' : 'Starting a cluster of local processes.',
    );
    const cluster = await (onContainers ? startOnContainers : startOnProcesses)(workspace, signal);
    try {
      await walkThrough(cluster, report);
    } finally {
      console.log('\nCleaning up.');
      await cluster.stop();
    }
  } finally {
    await workspace.remove();
  }
  return report;
}

const args = process.argv.slice(2);
if (args.some((arg) => arg !== '--compose')) {
  console.error('Usage: npm run drill [-- --compose]');
  process.exit(2);
}

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interruption.abort());
try {
  const { passed, failed } = await drill(args.includes('--compose'), interruption.signal);
  console.log(`${passed} as expected, ${failed} not.`);
  process.exitCode = failed === 0 ? 0 : 1;
} catch (error) {
  console.error(interruption.signal.aborted ? 'Interrupted.' : messageOf(error));
  process.exitCode = interruption.signal.aborted ? 130 : 1;
}
