import { type Table, writeFeed } from '../feeds/feed.js';
import { rankIdDefaults } from '../peers/id-default.js';
import { createPeerTable } from '../peers/peer-table.js';
import { psql } from '../peers/psql.js';
import { copyScript } from '../peers/psql-scripts.js';
import { count, duration, ratio } from '../report/figures.js';
import { markdownTable } from '../report/tables.js';
import { memoryTarget } from '../report/targets.js';
import { projectOf } from '../rig/project.js';
import { type Rig, withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { verifySameValues } from '../rig/verify.js';
import { peakMemory } from '../rig/workers.js';
import type { Scenario } from './scenario.js';
import { type Input, unplannedInputs } from './unplanned-inputs.js';

/** Inputs that the importer was not tuned to: one round of each, at a tenth of the rows. */
export const unplanned: Scenario = ({ rows }) =>
  withRig(async (rig) => {
    const [id] = await rankIdDefaults(rig.server, rows);
    const inputs = unplannedInputs(Math.floor(rows / 10), id.sql);
    await rig.catena.apply(projectOf(inputs.flatMap(tablesOf), { maxRejected: '100%' }));

    const lines: string[][] = [];
    for (const input of inputs) {
      say(`unplanned: ${input.title}.`);
      const { ours, theirs } = await measure(rig, input, id.sql);
      lines.push([
        input.title,
        count(input.feed.rows),
        duration(ours),
        input.peer.name,
        duration(theirs),
        ratio(theirs / ours),
      ]);
    }
    return {
      paragraphs: [
        'Inputs that the importer was not tuned to, one round each.',
        markdownTable(['Input', 'Rows', 'Catena', 'Peer', "Peer's time", "Catena's speed"], lines),
      ],
      targets: [memoryTarget('Unplanned inputs', await peakMemory(rig.workers))],
    };
  });

function tablesOf({ before, feed }: Input): Table[] {
  return before && before.table.name !== feed.table.name ? [before.table, feed.table] : [feed.table];
}

async function measure(rig: Rig, input: Input, idDefault: string): Promise<{ ours: number; theirs: number }> {
  const { catena, server, dir } = rig;
  const { before, feed, peer, expected = { inserted: feed.rows } } = input;
  for (const table of tablesOf(input)) await createPeerTable(server, table, idDefault);
  if (before) {
    await writeFeed(dir, before);
    await catena.run(before.table.name, { inserted: before.rows });
    await psql(rig, copyScript(before));
  }

  await writeFeed(dir, feed);
  await server.settle();
  const { seconds: ours } = await catena.run(feed.table.name, expected);
  if (peer.feed) await writeFeed(dir, peer.feed);
  await server.settle();
  const theirs = await psql(rig, peer.script);
  await verifySameValues(server, feed.table, (peer.feed ?? feed).rows);

  // Or each later `settle` would analyse them again.
  const names = tablesOf(input).flatMap(({ name }) => [`public.${name}`, `peer.${name}`]);
  await server.query(`truncate ${names.join(', ')}`);
  return { ours, theirs };
}
