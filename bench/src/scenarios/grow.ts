import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { RunView } from '#contracts';
import { freePort, startNode } from '#local-stack';
import { count, duration, median, ratio } from '../report/figures.js';
import { markdownTable } from '../report/tables.js';
import { timeTarget } from '../report/time-target.js';
import { CATENA_BIN } from '../rig/catena.js';
import { poll } from '../rig/poll.js';
import { type Rig, withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { verify, verifyCounts } from '../rig/verify.js';
import { idleShares } from './grow-idle.js';
import {
  addPastRuns,
  applyLargeProject,
  LONG_CHAIN,
  PAST_RUNS,
  SCHEDULED_CHAINS,
  SHORT_CHAIN,
} from './grow-project.js';
import type { Findings, Scenario } from './scenario.js';

const SCRAPES = 15;
const IDLE_LIMIT = 0.02;
const STEP_GROWTH_LIMIT = 1.3;

/** Many chains, a long chain, a long history, a huge import beside small ones, and nothing to do at all. */
export const grow: Scenario = ({ rows }) =>
  withRig(async (rig) => {
    // The rig's own orchestrator runs no schedules.
    const env = {
      DATABASE_URL: rig.server.url,
      REDIS_URL: rig.redisUrl,
      CATENA_TOKEN: crypto.randomUUID(),
      CATENA_PORT: '0',
      CATENA_METRICS_PORT: String(await freePort()),
    };
    const replica = startNode({ role: 'orchestrator', bin: CATENA_BIN, env, logFile: join(rig.dir, 'replica.log') });
    try {
      return await measure(rig, rows, replica.pid);
    } finally {
      await replica.stop();
    }
  });

async function measure(rig: Rig, rows: number, orchestrator: number): Promise<Findings> {
  const { catena, server } = rig;
  say(`grow: ${count(SCHEDULED_CHAINS)} chains and ${count(PAST_RUNS)} past runs.`);
  await applyLargeProject(rig, rows);
  await addPastRuns(rig);
  await catena.run('tiny', { inserted: 1 });
  await server.settle();

  say('grow: every schedule fires at once.');
  const burst = await fireSchedules(rig);
  await server.settle();

  say(`grow: chains of ${SHORT_CHAIN} and ${LONG_CHAIN} imports.`);
  const shortSteps = await timeSteps(rig, 'short');
  const longSteps = await timeSteps(rig, 'long');
  shortSteps.push(...(await timeSteps(rig, 'short')));
  const growth = median(longSteps) / median(shortSteps);

  await server.settle();
  const scrapes = [];
  while (scrapes.length < SCRAPES) scrapes.push(await timeScrape(rig));

  say('grow: small runs beside a huge import.');
  const beside = await runBesideHuge(rig, rows);

  say('grow: idle.');
  await server.settle();
  const idle = await idleShares(rig, orchestrator);

  const line = (what: string, seconds: number[]) => [
    what,
    String(seconds.length),
    duration(median(seconds)),
    duration(Math.max(...seconds)),
  ];
  return {
    paragraphs: [
      `Two orchestrators and two workers, with ${count(SCHEDULED_CHAINS)} scheduled chains and ${count(PAST_RUNS)} past runs.`,
      markdownTable(
        ['What', 'Samples', 'Median', 'Worst'],
        [
          line('From a tick that all chains share, to the end of its run', burst.seconds),
          line('A scrape meanwhile', burst.scrapes),
          line('A scrape afterwards', scrapes),
          line(`A whole step, in a chain of ${SHORT_CHAIN} one-row imports`, shortSteps),
          line(`A whole step, in a chain of ${LONG_CHAIN}`, longSteps),
          line(`A one-row run, beside an import of ${count(rows)} rows`, beside),
        ],
      ),
    ],
    targets: [
      timeTarget(`${count(SCHEDULED_CHAINS)} chains that fire together have all ended`, Math.max(...burst.seconds), 60),
      timeTarget('A scrape, median', median(scrapes), 0.2),
      timeTarget('A scrape while they fire, median', median(burst.scrapes), 0.2),
      {
        goal: `A step in a chain of ${LONG_CHAIN}: at most ${ratio(STEP_GROWTH_LIMIT)} one in a chain of ${SHORT_CHAIN}`,
        result: { figure: ratio(growth), met: growth <= STEP_GROWTH_LIMIT },
      },
      timeTarget('A one-row run beside a huge import, at worst', Math.max(...beside), 1),
      ...['Orchestrator', 'Worker', 'PostgreSQL', 'Redis'].map((part) => {
        const share = idle?.get(part);
        return {
          goal: `${part}, idle: under ${IDLE_LIMIT * 100}% of a core`,
          result: share === undefined ? undefined : { figure: `${(share * 100).toFixed(2)}%`, met: share < IDLE_LIMIT },
        };
      }),
    ],
  };
}

/** Brings every chain's next tick forward to now, and scrapes until their runs have ended. */
async function fireSchedules(rig: Rig): Promise<{ seconds: number[]; scrapes: number[] }> {
  const [tick] = await rig.server.query<{ at: string }>(
    'update catena.chain set next_run_at = now() where schedule is not null returning now()::text as at',
  );
  const scrapes: number[] = [];
  const runs = await poll(
    'the scheduled runs',
    async () => {
      scrapes.push(await timeScrape(rig));
      const ended = await rig.server.query<{ state: string; seconds: number }>(
        `select state, extract(epoch from ended_at - '${tick!.at}')::float8 as seconds from catena.run
         where id > ${PAST_RUNS} and trigger = 'schedule' and ended_at is not null`,
      );
      return ended.length >= SCHEDULED_CHAINS && ended;
    },
    2_000,
  );
  verify(
    runs.length === SCHEDULED_CHAINS && runs.every(({ state }) => state === 'succeeded'),
    'not every chain ran once and succeeded.',
  );
  return { seconds: runs.map(({ seconds }) => seconds), scrapes };
}

async function timeScrape({ catena }: Rig): Promise<number> {
  const start = performance.now();
  const text = await catena.metrics();
  const seconds = (performance.now() - start) / 1000;
  verify(text.includes(`catena_chain_stalled{chain="scheduled_${SCHEDULED_CHAINS - 1}"} 0`), 'a scrape lacks a chain.');
  return seconds;
}

async function ended({ catena }: Rig, id: string): Promise<RunView> {
  return poll(`the end of run ${id}`, async () => {
    const run = await catena.show(id, 30_000);
    return run.state !== 'running' && run;
  });
}

/** The seconds from the start of each import to the start of the next. */
async function timeSteps(rig: Rig, chain: string): Promise<number[]> {
  const run = await ended(rig, await rig.catena.start(chain));
  verifyCounts(run, { unchanged: 1 });
  const starts = run.imports.map(({ attempts }) => Date.parse(attempts[0]!.startedAt) / 1000);
  return starts.slice(1).map((start, step) => start - starts[step]!);
}

async function runBesideHuge(rig: Rig, rows: number): Promise<number[]> {
  const huge = await rig.catena.start('huge');
  const seconds = [];
  do {
    const start = performance.now();
    verifyCounts(await ended(rig, await rig.catena.start('tiny')), { unchanged: 1 });
    seconds.push((performance.now() - start) / 1000);
    await delay(100);
  } while ((await rig.catena.show(huge)).state === 'running');
  verifyCounts(await ended(rig, huge), { inserted: rows });
  return seconds;
}
