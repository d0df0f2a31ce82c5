import { join } from 'node:path';
import { expect, it } from 'vitest';
import { eventually, lastStart, SLOW, STAND_IN, stopAfterTest, tempDir } from '../test/support.js';
import { startNode } from './local-node.js';

it('runs a node under the pid that it gives, and stops it even when frozen', SLOW, async () => {
  const logFile = join(tempDir(), 'logs/worker.log');
  const node = stopAfterTest(startNode({ role: 'worker', bin: STAND_IN, env: { CATENA_NODE_NAME: 'w' }, logFile }));
  expect(await eventually(() => lastStart(logFile))).toMatchObject({ pid: node.pid, env: { CATENA_NODE_NAME: 'w' } });

  process.kill(node.pid, 'SIGSTOP');
  await node.stop();
  expect(await node.exited).toEqual({ code: 0, signal: null });
});
