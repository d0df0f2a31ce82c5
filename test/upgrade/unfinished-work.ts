// What every dump in dumps/ holds. Released dumps never change, so the data files and names here must not either.
import { ended } from '../archive/support.js';
import type { TestCluster } from '../support/cluster.js';
import { until } from '../support/until.js';

export const DATA = {
  'people.csv': 'login,name\nAda,Ada L\nbob,Bob K\n',
  'tickets.csv': 'number,state,owner\n1,closed,ada\n2,open,bob\n3,closed,bob\n',
  'visits.csv': 'place\nnorth\nsouth\n',
  'sites.csv': 'code\nN\nS\n',
};

const PROJECT = `
retain: 3650d
tables:
  person: { key: [login], fields: { login: { type: text, match: ignore-case }, name: text } }
  ticket: { key: [number], fields: { number: integer, state: text, owner: { references: person } } }
  visit: { fields: { place: text } }
  site: { key: [code], fields: { code: text } }
  note: { fields: { line: text } }
chains:
  desk:
    imports:
      people: { source: { file: people.csv }, table: person }
      tickets: { after: people, source: { file: tickets.csv }, table: ticket }
  nightly:
    imports:
      visits: { source: { file: visits.csv }, table: visit, postImport: halves.ts }
      sites: { after: visits, source: { file: sites.csv }, table: site }
events:
  noted: { actions: [note.ts] }
archive:
  closed: { table: ticket, where: "state = 'closed'" }`;

const SCRIPTS = {
  'halves.ts': `export default async function (ctx) {
    if (!ctx.state) {
      await ctx.db.query("insert into note (line) values ('first half')");
      await ctx.checkpoint({ half: 1 });
      await ctx.db.query('select pg_sleep(600)');
    }
    await ctx.db.query("insert into note (line) values ('second half')");
  }`,
  'note.ts': `export default (ctx) => ctx.db.query('insert into note (line) values ($1)', [ctx.event.parm1]);`,
};

/** Leaves run 1 succeeded, two of its tickets archived, run 2 stalled, two events waiting, and no node alive. */
export async function leaveUnfinishedWork(cluster: TestCluster): Promise<void> {
  const worker = await cluster.addWorker();
  await cluster.apply(PROJECT, { ...DATA, ...SCRIPTS });
  await cluster.run('desk');
  await ended(cluster, cluster.api.runArchive('closed'));
  const run = await cluster.start('nightly');
  // Through `catena sql`, so that its role exists and has grants.
  await until(async () => (await cluster.rows('select line from note')).length);
  await cluster.kill(worker.pid);
  await cluster.settled(run);
  await cluster.api.queueEvent({ name: 'noted', parm1: 'due' });
  await cluster.api.queueEvent({ name: 'noted', parm1: 'later', delay: '2s' });
  await cluster.orchestrator.stop('SIGKILL');
}
