#!/usr/bin/env node
import { runCommandLine } from './run-command-line.js';

for (const stream of [process.stdout, process.stderr]) {
  // A reader that leaves early, such as `head`, is no fault, and a local stack must still be stopped.
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && error.code !== 'EIO') throw error;
  });
}

// Not process.exit(), which would cut off output that a pipe has yet to take.
process.exitCode = await runCommandLine(process.argv.slice(2), process);
