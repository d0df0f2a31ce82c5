import { JobQueueProcess } from '../peers/job-queue-process.js';
import type { JobQueue } from '../peers/job-queues.js';
import type { Rig } from '../rig/rig.js';
import type { Hits } from './events-hits.js';

/** The seconds that a job queue takes to drain so many jobs, in each round. */
export async function drainPeer(rig: Rig, hits: Hits, peer: JobQueue, jobs: number, rounds: number): Promise<number[]> {
  const processes = await Promise.all(Array.from({ length: peer.processes }, () => JobQueueProcess.start(rig, peer)));
  const first = processes[0]!;
  const seconds: number[] = [];
  try {
    for (let round = 1; round <= rounds; round++) {
      await hits.clear();
      await first.do('queue', jobs);
      await rig.server.settle();
      await Promise.all(processes.map((each) => each.do('work')));
      const drained = hits.waitFor(jobs);
      await Promise.all(processes.map((each) => each.whileAlive(drained)));
      await Promise.all(processes.map((each) => each.do('stop')));
      await hits.verifyEachOnce(peer.name, jobs);
      seconds.push(await hits.seconds());
      await first.do('clear');
    }
  } finally {
    await Promise.all(processes.map((each) => each.end()));
  }
  return seconds;
}
