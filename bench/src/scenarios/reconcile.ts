import { ALTERNATE_KEYS, computers, disagreeing, owners, sites, WEAKER_MODEL } from '../feeds/computers.js';
import { type Feed, writeFeed } from '../feeds/feed.js';
import { scatter } from '../feeds/random.js';
import { count, duration, median, ratio } from '../report/figures.js';
import { markdownTable } from '../report/tables.js';
import { memoryTarget } from '../report/targets.js';
import { importInto, type Project, projectOf } from '../rig/project.js';
import { type Rig, withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { digestOf, type ExpectedCounts, verify } from '../rig/verify.js';
import { peakMemory } from '../rig/workers.js';
import type { Scenario, Target } from './scenario.js';

const MOST_TIMES_PLAIN = 2;

/** Each with the plain import that it is set beside. */
const STEPS = {
  plainFirst: ['Plain import, first load', 'plainFirst'],
  first: ['Reconciled, first load', 'plainFirst'],
  secondFirst: ['Second source, first load', 'plainFirst'],
  plainNightly: ['Plain import, nightly', 'plainNightly'],
  nightly: ['Reconciled, nightly', 'plainNightly'],
  secondNightly: ['Second source, nightly', 'plainNightly'],
  absent: ['Nightly with `absent: retire`', 'plainNightly'],
} as const;
type Step = keyof typeof STEPS;

/** A different hundredth of the rows for each night. */
const nightOf = (index: number): number => 1 + (scatter(~index) % 100);
const revisedBy = (night: number) => (index: number) => nightOf(index) <= night;

function nightlyCounts(rows: number, night: number): ExpectedCounts {
  let updated = 0;
  for (let index = 0; index < rows; index++) if (nightOf(index) === night) updated++;
  return { updated, unchanged: rows - updated };
}

/** The chains `plain` and `computer` fill tables of their names, and `second` fills `computer` too. */
function reconcilingProject(settings: object = {}): Project {
  const tableOf = (name: string) => computers(name, 0).table;
  const project = projectOf([sites.table, owners.table, tableOf('plain'), tableOf('computer')]);
  Object.assign(project.tables['computer']!, {
    alternateKeys: ALTERNATE_KEYS.map((name) => [name]),
    precedence: { sources: ['first', 'second'], fields: { owner: ['second', 'first'] } },
  });
  project.chains['computer'] = { imports: { first: importInto(tableOf('computer'), settings) } };
  project.chains['second'] = { imports: { second: importInto(tableOf('second'), { table: 'computer' }) } };
  return project;
}

async function playRound({ catena, server, dir }: Rig, rows: number): Promise<Record<Step, number>> {
  const timed = async (feed: Feed, expected: ExpectedCounts, removed = 0): Promise<number> => {
    await writeFeed(dir, feed);
    await server.settle();
    const { seconds, run } = await catena.run(feed.table.name, expected);
    verify(run.imports[0]!.removed === removed, `${run.imports[0]!.removed} records were removed, not ${removed}.`);
    return seconds;
  };
  const digest = (name: string) => digestOf(server, 'public', computers(name, rows).table, rows);
  await server.query('truncate plain, computer');
  await catena.apply(reconcilingProject());

  const plainFirst = await timed(computers('plain', rows), { inserted: rows });
  const first = await timed(computers('computer', rows), { inserted: rows });
  const plainNightly = await timed(computers('plain', rows, revisedBy(1)), nightlyCounts(rows, 1));
  const nightly = await timed(computers('computer', rows, revisedBy(1)), nightlyCounts(rows, 1));
  verify((await digest('plain')) === (await digest('computer')), 'the two imports left different values.');

  // The second source lacks the last hundredth, so that those can be retired once they leave the first.
  const shared = rows - Math.floor(rows / 100);
  const secondFirst = await timed(disagreeing('second', shared), { updated: shared });
  const secondNightly = await timed(disagreeing('second', shared, revisedBy(1)), nightlyCounts(shared, 1));
  const overwritten = await server.query(`select from computer where model = '${WEAKER_MODEL}' limit 1`);
  verify(overwritten.length === 0, 'the weaker source overwrote a model.');

  // The first run after new definitions and a new source is no ordinary night.
  await catena.apply(reconcilingProject({ absent: 'retire' }));
  await catena.run('computer', { unchanged: rows });
  const absent = await timed(computers('computer', shared, revisedBy(2)), nightlyCounts(shared, 2), rows - shared);
  return { plainFirst, first, plainNightly, nightly, secondFirst, secondNightly, absent };
}

/** Alternate keys and precedence, beside a plain import into a table with the same indexes and foreign keys. */
export const reconcile: Scenario = ({ rows, rounds }) =>
  withRig(async (rig) => {
    await rig.catena.apply(reconcilingProject());
    for (const name of ALTERNATE_KEYS) await rig.server.query(`create unique index on plain (${name})`);
    for (const feed of [sites, owners]) {
      await writeFeed(rig.dir, feed);
      await rig.catena.run(feed.table.name, { inserted: feed.rows });
    }
    const played: Record<Step, number>[] = [];
    for (let round = 1; round <= rounds; round++) {
      say(`reconcile: round ${round} of ${rounds}.`);
      played.push(await playRound(rig, rows));
    }

    const seconds = (step: Step) => played.map((round) => round[step]);
    const timesPlain = (step: Step) => median(seconds(step)) / median(seconds(STEPS[step][1]));
    const target = (step: Step): Target => ({
      goal: `${STEPS[step][0]}: at most ${MOST_TIMES_PLAIN} times as long as a plain import`,
      result: { figure: ratio(timesPlain(step)), met: timesPlain(step) <= MOST_TIMES_PLAIN },
    });
    return {
      paragraphs: [
        `${count(rows)} rows with two references and two alternate keys. A nightly changes 1% of them. ` +
          'The second source has 99% of the records, and wins one field of each and loses another. ' +
          'With `absent`, the other 1% leave the feed.',
        markdownTable(
          ['Import', 'Median', 'Rounds', 'Times the plain import'],
          (Object.keys(STEPS) as Step[]).map((step) => [
            STEPS[step][0],
            duration(median(seconds(step))),
            seconds(step).map(duration).join(', '),
            STEPS[step][1] === step ? '' : ratio(timesPlain(step)),
          ]),
        ),
      ],
      targets: [target('first'), target('nightly'), memoryTarget('Reconciling', await peakMemory(rig.workers))],
    };
  });
