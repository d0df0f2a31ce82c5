import { installJobQueues } from '../peers/job-queue-package.js';
import { BATCH_JOB_QUEUE, JOB_QUEUES, type JobQueue } from '../peers/job-queues.js';
import { count, duration, median, percentile, ratio } from '../report/figures.js';
import { markdownTable, speedBeside, type Timings } from '../report/tables.js';
import { latenessTarget, speedTarget } from '../report/targets.js';
import { withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import {
  declareEvents,
  drain,
  type EventFigures,
  insertEvents,
  measureEvents,
  TIMED_EVENTS,
  TIMED_SPAN_MS,
} from './events-catena.js';
import { Hits } from './events-hits.js';
import { drainPeer } from './events-peers.js';
import type { Scenario } from './scenario.js';

/** At full size, 50,000 events are drained and a million wait. */
const ROWS_PER_EVENT = 20;

/** How fast queued events are worked off, how punctual timed ones are, and what waiting ones cost. */
export const events: Scenario = async ({ rows: waiting, rounds }) => {
  const versions = await installJobQueues();
  const queued = Math.round(waiting / ROWS_PER_EVENT);

  const { alone, crowded, peers, batched, batchedPeer } = await withRig(async (rig) => {
    const hits = await Hits.create(rig.server);
    await declareEvents(rig);
    const peers: Timings[] = [];
    for (const peer of JOB_QUEUES) {
      say(`events: ${peer.name}.`);
      const seconds = await drainPeer(rig, hits, peer, queued, rounds);
      peers.push({ name: peer.name, seconds });
    }
    say('events: Catena.');
    const alone = await measureEvents(rig, hits, queued, rounds);
    say('events: actions that take a batch.');
    const batchedPeer = {
      name: BATCH_JOB_QUEUE.name,
      seconds: await drainPeer(rig, hits, BATCH_JOB_QUEUE, queued, rounds),
    };
    const batched = { name: 'Catena with `batch: true`', seconds: await drain(rig, hits, 'hits', queued, rounds) };
    say(`events: Catena, with ${count(waiting)} waiting.`);
    await insertEvents(rig, waiting, '30 days');
    return { alone, crowded: await measureEvents(rig, hits, queued, rounds), peers, batched, batchedPeer };
  });

  const ours: Timings = { name: 'Catena', seconds: alone.drains };
  const rate = (seconds: number) => count(Math.round(queued / seconds));
  const rates = (catena: Timings, others: Timings[]) =>
    markdownTable(
      ['Queue', 'Events a second, median', 'Rounds', "Catena's speed"],
      [catena, ...others].map((each) => [
        each.name,
        rate(median(each.seconds)),
        each.seconds.map(rate).join('; '),
        each === catena ? '' : ratio(speedBeside(catena, each)),
      ]),
    );
  const line = (what: string, figure: (figures: EventFigures) => string) => [what, figure(alone), figure(crowded)];
  return {
    paragraphs: [
      `Draining ${count(queued)} queued events, each of which inserts one row, timed from the first row to the last.`,
      rates(ours, peers),
      rates(batched, [batchedPeer]),
      [...JOB_QUEUES, BATCH_JOB_QUEUE].map((peer) => describeSettings(peer, versions[peer.driver]!)).join('\n'),
      'Every commit to PostgreSQL is durable. BullMQ keeps its jobs in a Redis that writes nothing to disk.',
      markdownTable(
        ['Catena', 'None waiting', `${count(waiting)} waiting 30 days ahead`],
        [
          line('Events drained a second', ({ drains }) => rate(median(drains))),
          line('Lateness, median', ({ lateness }) => duration(median(lateness))),
          line('Lateness, 99th percentile', ({ lateness }) => duration(percentile(lateness, 0.99))),
          line('A scrape of /metrics, median', ({ scrapes }) => duration(median(scrapes))),
          line('A scrape of /metrics, worst', ({ scrapes }) => duration(Math.max(...scrapes))),
        ],
      ),
      `Lateness is from an event's due time to its row, for ${count(TIMED_EVENTS)} events due evenly over ${TIMED_SPAN_MS / 1000} s.`,
    ],
    targets: [
      ...peers.map((peer) => speedTarget(`Draining events, beside ${peer.name}`, speedBeside(ours, peer), 2)),
      speedTarget(`Draining events in batches, beside ${batchedPeer.name}`, speedBeside(batched, batchedPeer), 2),
      latenessTarget('Lateness of events', alone.lateness),
      latenessTarget(`Lateness of events, with ${count(waiting)} waiting`, crowded.lateness),
    ],
  };
};

function describeSettings({ name, processes, settings }: JobQueue, version: string): string {
  const list = Object.entries({ processes, ...settings }).map(([setting, value]) => `${setting} ${value}`);
  return `- ${name}, version ${version}: ${list.join(', ')}`;
}
