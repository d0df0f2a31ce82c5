import { assets } from '../feeds/assets.js';
import { writeFeed } from '../feeds/feed.js';
import { scatter } from '../feeds/random.js';
import { rankIdDefaults } from '../peers/id-default.js';
import { createPeerTable } from '../peers/peer-table.js';
import { psql } from '../peers/psql.js';
import { copyScript, mergeScript } from '../peers/psql-scripts.js';
import { count } from '../report/figures.js';
import { speedBeside, type Timings, timingsTable } from '../report/tables.js';
import { memoryTarget, speedTarget } from '../report/targets.js';
import { projectOf } from '../rig/project.js';
import { withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { verifySameValues } from '../rig/verify.js';
import { peakMemory } from '../rig/workers.js';
import type { Scenario } from './scenario.js';

/** The round, from 1 to 100, in which a row changes. It stays changed, so each file differs from the last by 1%. */
const roundOf = (index: number): number => 1 + (scatter(~index) % 100);

interface Reimport {
  title: string;
  isRevised: (index: number, round: number) => boolean;
  goal: string;
  leastSpeed: number;
}

/** The same feed again, with a scattered 1% of its rows changed. */
export const nightly = reimport({
  title: 'a different 1% changed in each round',
  isRevised: (index, round) => roundOf(index) <= round,
  goal: 'Nightly re-import: twice as fast as `COPY` + `MERGE`',
  leastSpeed: 2,
});

/** The same with every row changed. Catena keeps the values replaced, and the SQL does not. */
export const changed = reimport({
  title: 'all of them changed in each round',
  isRevised: (_, round) => round % 2 === 1,
  goal: 'Every row changed, with history: at most 1.5 times the time of `COPY` + `MERGE`',
  leastSpeed: 1 / 1.5,
});

function reimport({ title, isRevised, goal, leastSpeed }: Reimport): Scenario {
  return ({ rows, rounds }) =>
    withRig(async (rig) => {
      const { catena, server } = rig;
      const first = assets('asset', rows);
      const { table } = first;
      const [id] = await rankIdDefaults(server, rows);
      say('re-import: the first load.');
      await writeFeed(rig.dir, first);
      await catena.apply(projectOf([table]));
      await catena.run(table.name, { inserted: rows });
      await createPeerTable(server, table, id.sql);
      await psql(rig, copyScript(first));

      const ours: Timings = { name: '`catena run`', seconds: [] };
      const merge: Timings = { name: '`COPY` + `MERGE`', seconds: [] };
      for (let round = 1; round <= rounds; round++) {
        say(`re-import: round ${round} of ${rounds}.`);
        const feed = assets(table.name, rows, (index) => isRevised(index, round));
        await writeFeed(rig.dir, feed);
        let updated = 0;
        for (let index = 0; index < rows; index++)
          if (isRevised(index, round) !== isRevised(index, round - 1)) updated++;

        await server.settle();
        ours.seconds.push((await catena.run(table.name, { updated, unchanged: rows - updated })).seconds);
        await server.settle();
        merge.seconds.push(await psql(rig, mergeScript(feed)));
        await verifySameValues(server, table, rows);
      }

      return {
        paragraphs: [`Re-import of ${count(rows)} rows, ${title}.`, timingsTable(ours, [merge])],
        targets: [
          speedTarget(goal, speedBeside(ours, merge), leastSpeed),
          memoryTarget('First load, then re-imports', await peakMemory(rig.workers)),
        ],
      };
    });
}
