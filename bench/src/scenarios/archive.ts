import type { MigrationView } from '#contracts';
import { ARCHIVE_SCRIPT, ARCHIVE_TABLES, MIGRATE_SCRIPT } from '../peers/archive-scripts.js';
import { psql } from '../peers/psql.js';
import { count } from '../report/figures.js';
import { speedBeside, type Timings, timingsTable } from '../report/tables.js';
import { memoryTarget, speedTarget } from '../report/targets.js';
import type { Catena } from '../rig/catena.js';
import { poll } from '../rig/poll.js';
import { withRig } from '../rig/rig.js';
import { say } from '../rig/say.js';
import { peakMemory } from '../rig/workers.js';
import { fillTickets, ticketProject, verifySameArchive } from './archive-tickets.js';
import type { Scenario } from './scenario.js';

const POLL_MS = 50;
const timings = (name: string): Timings => ({ name, seconds: [] });

/** Archives with display text, then migrates to true references. That cannot be undone, so each round has its own cluster. */
export const archive: Scenario = async ({ rows, rounds }) => {
  const [moving, movingByHand] = [timings('`catena archive run`'), timings('SQL batches')];
  const [migrating, migratingByHand] = [
    timings('`catena apply`, until the migration has completed'),
    timings('SQL batches'),
  ];
  let peak: number | undefined;
  for (let round = 1; round <= rounds; round++) {
    say(`archive: round ${round} of ${rounds}.`);
    await withRig(async (rig) => {
      const { catena, server } = rig;
      await catena.apply(ticketProject('display'));
      await fillTickets(server, rows);
      await server.query(ARCHIVE_TABLES);

      await server.settle();
      moving.seconds.push((await catena.command('archive', 'run', 'closed')).seconds);
      await server.settle();
      movingByHand.seconds.push(await psql(rig, ARCHIVE_SCRIPT, true));
      await verifySameArchive(server, rows, 'owner, site');

      await server.settle();
      migrating.seconds.push(await timeMigration(catena));
      await server.settle();
      migratingByHand.seconds.push(await psql(rig, MIGRATE_SCRIPT, true));
      await verifySameArchive(server, rows, 'owner, site, sys_display_owner, sys_display_site');

      const memory = await peakMemory(rig.workers);
      peak = memory && Math.max(peak ?? 0, memory);
    });
  }

  return {
    paragraphs: [
      `Archiving ${count(rows)} records with two references each, as display text, with a log of the original values.`,
      timingsTable(moving, [movingByHand]),
      'Migrating them: the true ids from the log, then the type change.',
      timingsTable(migrating, [migratingByHand]),
    ],
    targets: [
      speedTarget('Archiving: at least as fast as SQL batches', speedBeside(moving, movingByHand), 1),
      speedTarget('Reference migration: at least as fast as SQL batches', speedBeside(migrating, migratingByHand), 1),
      memoryTarget('Archiving, then migrating', peak),
    ],
  };
};

async function timeMigration(catena: Catena): Promise<number> {
  const start = performance.now();
  await catena.apply(ticketProject('retain'));
  const isDone = async () => (await catena.request<MigrationView[]>('/migrations'))[0]?.state === 'completed';
  await poll('the migration', isDone, POLL_MS);
  return (performance.now() - start) / 1000;
}
