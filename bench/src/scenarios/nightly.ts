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

/** The same feed again, with a scattered 1% of its rows changed. */
export const nightly: Scenario = ({ rows, rounds }) =>
  withRig(async (rig) => {
    const { catena, server } = rig;
    const first = assets('asset', rows);
    const { table } = first;
    const [id] = await rankIdDefaults(server, rows);
    say('nightly: the first load.');
    await writeFeed(rig.dir, first);
    await catena.apply(projectOf([table]));
    await catena.run(table.name, { inserted: rows });
    await createPeerTable(server, table, id.sql);
    await psql(rig, copyScript(first));

    const ours: Timings = { name: '`catena run`', seconds: [] };
    const merge: Timings = { name: '`COPY` + `MERGE`', seconds: [] };
    for (let round = 1; round <= rounds; round++) {
      say(`nightly: round ${round} of ${rounds}.`);
      const feed = assets(table.name, rows, (index) => roundOf(index) <= round);
      await writeFeed(rig.dir, feed);
      let updated = 0;
      for (let index = 0; index < rows; index++) if (roundOf(index) === round) updated++;

      await server.settle();
      ours.seconds.push((await catena.run(table.name, { updated, unchanged: rows - updated })).seconds);
      await server.settle();
      merge.seconds.push(await psql(rig, mergeScript(feed)));
      await verifySameValues(server, table, rows);
    }

    return {
      paragraphs: [
        `Re-import of ${count(rows)} rows, a different 1% changed in each round.`,
        timingsTable(ours, [merge]),
      ],
      targets: [
        speedTarget('Nightly re-import: at least as fast as `COPY` + `MERGE`', speedBeside(ours, merge), 1),
        memoryTarget('First load, then nightly re-imports', await peakMemory(rig.workers)),
      ],
    };
  });
