// On a thread of its own, so that it works while the script's thread spins. A heap limit alone would miss Buffers.
import { rmSync, writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { BLOCKING_FD, type BlockingMessage } from '../messages.js';

const { memoryBytes, parent, folder } = workerData as { memoryBytes: number; parent: number; folder: string };
const outOfMemory: BlockingMessage = { kind: 'out-of-memory' };

setInterval(() => {
  const orphaned = process.ppid !== parent;
  if (!orphaned && process.memoryUsage.rss() <= memoryBytes) return;
  try {
    if (orphaned) rmSync(folder, { recursive: true, force: true });
    else writeSync(BLOCKING_FD, `${JSON.stringify(outOfMemory)}\n`);
  } finally {
    // The whole group, so that what the script started goes too.
    process.kill(-process.pid, 'SIGKILL');
  }
}, 20);
