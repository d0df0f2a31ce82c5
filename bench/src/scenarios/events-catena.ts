import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Rig } from '../rig/rig.js';
import { verify } from '../rig/verify.js';
import type { Hits } from './events-hits.js';

export const TIMED_EVENTS = 2000;
export const TIMED_SPAN_MS = 10_000;
const STEP_MS = TIMED_SPAN_MS / TIMED_EVENTS;
/** Time for queuing to be over before the first event is due. */
const LEAD_MS = 4000;
const SCRAPES = 5;
const SCRAPE_PAUSE_MS = 500;

const ACTIONS = {
  hit: `export default async function (ctx) {
  await ctx.db.query('insert into hit (n) values ($1)', [ctx.event.parm1]);
}
`,
  hits: `export default async function (ctx) {
  await ctx.db.query('insert into hit (n) select unnest($1::int[])', [ctx.batch.map(({ event }) => event.parm1)]);
}
`,
  spread: `export default async function (ctx) {
  const { start, stepMs, events } = ctx.event.payload;
  for (let n = 1; n <= events; n++) await ctx.events.queue('hit', { parm1: n, at: new Date(start + n * stepMs) });
}
`,
};

/** Times in seconds. */
export interface EventFigures {
  /** One for each round. */
  drains: number[];
  lateness: number[];
  scrapes: number[];
}

export async function declareEvents({ catena, dir }: Rig): Promise<void> {
  for (const [name, script] of Object.entries(ACTIONS)) await writeFile(join(dir, `${name}.js`), script);
  const declared = Object.keys(ACTIONS).map((name) => [
    name,
    { queue: 'events', actions: [{ script: `${name}.js`, batch: name === 'hits' }] },
  ]);
  await catena.apply({ tables: {}, chains: {}, events: Object.fromEntries(declared) });
}

/** Straight into Catena's table, since queuing is not what is timed. */
export async function insertEvents({ server }: Rig, events: number, dueIn: string, name = 'hit'): Promise<void> {
  await server.query(
    `insert into catena.event (name, queue, parm1, due_at)
     select '${name}', 'events', n::text, now() + interval '${dueIn}' from generate_series(1, ${events}) n`,
  );
  await server.settle();
}

export async function measureEvents(rig: Rig, hits: Hits, events: number, rounds: number): Promise<EventFigures> {
  const drains = await drain(rig, hits, 'hit', events, rounds);
  return { drains, lateness: await lateness(rig, hits), scrapes: await scrapes(rig) };
}

/** The seconds that each round takes. */
export async function drain(
  rig: Rig,
  hits: Hits,
  name: keyof typeof ACTIONS,
  events: number,
  rounds: number,
): Promise<number[]> {
  const seconds: number[] = [];
  while (seconds.length < rounds) {
    await hits.clear();
    await insertEvents(rig, events, `${LEAD_MS} ms`, name);
    await hits.waitFor(events);
    await hits.verifyEachOnce('Catena', events);
    seconds.push(await hits.seconds());
  }
  return seconds;
}

// Queued as a script would, since how Catena learns of a due time is part of what is measured.
async function lateness({ catena, server }: Rig, hits: Hits): Promise<number[]> {
  await hits.clear();
  await server.settle();
  const start = Date.now() + LEAD_MS;
  await catena.queueEvent('spread', { payload: { start, stepMs: STEP_MS, events: TIMED_EVENTS } });
  await hits.waitFor(TIMED_EVENTS);
  await hits.verifyEachOnce('Catena', TIMED_EVENTS);
  const seconds = (await hits.times()).map(({ n, ms }) => (ms - (start + n * STEP_MS)) / 1000);
  verify(Math.min(...seconds) >= 0, 'an event ran before it was due.');
  return seconds;
}

async function scrapes({ catena }: Rig): Promise<number[]> {
  const seconds: number[] = [];
  while (seconds.length < SCRAPES) {
    await delay(SCRAPE_PAUSE_MS);
    const start = performance.now();
    await catena.metrics();
    seconds.push((performance.now() - start) / 1000);
  }
  return seconds;
}
