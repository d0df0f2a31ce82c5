import { assets } from '../feeds/assets.js';
import { writeFeed } from '../feeds/feed.js';
import { rankIdDefaults } from '../peers/id-default.js';
import { createBareTable, createPeerTable } from '../peers/peer-table.js';
import { pgloader, PGLOADER_TUNING } from '../peers/pgloader.js';
import { psql } from '../peers/psql.js';
import { copyScript } from '../peers/psql-scripts.js';
import { count, duration, fileSize } from '../report/figures.js';
import { speedBeside, type Timings, timingsTable } from '../report/tables.js';
import { memoryTarget, speedTarget } from '../report/targets.js';
import { versionOf } from '../rig/command.js';
import { projectOf } from '../rig/project.js';
import { withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { digestOf, verify } from '../rig/verify.js';
import { peakMemory } from '../rig/workers.js';
import type { Scenario } from './scenario.js';

interface Peer extends Timings {
  createTable: () => Promise<void>;
  load: () => Promise<number>;
}

/** The first load of a feed into an empty table. */
export const load: Scenario = ({ rows, rounds }) =>
  withRig(async (rig) => {
    const { catena, server } = rig;
    const feed = assets('asset', rows);
    const { table } = feed;
    const bytes = await writeFeed(rig.dir, feed);
    await catena.apply(projectOf([table]));
    const ids = await rankIdDefaults(server, rows);

    const createTable = () => createPeerTable(server, table, ids[0].sql);
    const copy = () => psql(rig, copyScript(feed));
    const ours: Timings = { name: '`catena run`', seconds: [] };
    const loader: Peer | undefined = (await versionOf('pgloader'))
      ? { name: 'pgloader', seconds: [], createTable, load: () => pgloader(rig, feed) }
      : undefined;
    const peers: Peer[] = [
      ...(loader ? [loader] : []),
      { name: '`\\copy`', seconds: [], createTable, load: copy },
      {
        name: 'Bare `\\copy` (only the unique key)',
        seconds: [],
        createTable: () => createBareTable(server, table),
        load: copy,
      },
    ];

    for (let round = 1; round <= rounds; round++) {
      say(`load: round ${round} of ${rounds}.`);
      await server.settle();
      ours.seconds.push((await catena.run(table.name, { inserted: rows })).seconds);
      const digest = await digestOf(server, 'public', table, rows);
      await server.query(`truncate public.${table.name}`);
      for (const peer of peers) {
        await peer.createTable();
        await server.settle();
        peer.seconds.push(await peer.load());
        verify(
          (await digestOf(server, 'peer', table, rows)) === digest,
          `Catena and ${peer.name} left different values.`,
        );
        await server.query(`drop table peer.${table.name}`);
      }
    }

    const idTimes = ids.map(({ name, seconds }) => `${name}, ${duration(seconds)}`).join('; ');
    return {
      paragraphs: [
        `First load of ${count(rows)} rows (${fileSize(bytes)}).`,
        timingsTable(ours, peers),
        `The peers' primary key takes the fastest of these defaults, each timed alone on as many rows: ${idTimes}.`,
        loader ? `pgloader ran with \`${PGLOADER_TUNING}\`.` : 'pgloader is not installed, so it was left out.',
      ],
      targets: [
        speedTarget('First load: at least 4 times as fast as pgloader', loader && speedBeside(ours, loader), 4),
        ...peers
          .slice(-2)
          .map((peer) => speedTarget(`First load: as fast as ${peer.name}`, speedBeside(ours, peer), 1)),
        memoryTarget('First load', await peakMemory(rig.workers)),
      ],
    };
  });
