import { expect, test } from 'vitest';
import { importsOn, project } from '../imports/support.js';
import { useCluster } from '../support/cluster.js';
import { ended } from './support.js';

const cluster = useCluster();
const { load, lines } = importsOn(cluster);

const feeds = {
  tickets: 'number,state / 1,closed / 2,closed / 3,closed / 4,open',
  comments: 'id,ticket / c1,1 / c2,2 / c4,4',
  alerts: 'id,ticket / a1,1',
  visits: 'id,ticket / v1,1',
};
const swapped = (csv: string) => csv.replaceAll(/(\w+),(\w+)/g, '$2,$1');

async function loadAndArchive() {
  const child = 'key: [id], fields: { id: text, ticket: { references: ticket } }';
  await cluster.apply(`${project(
    { ticket: 'key: [number], fields: { number: integer, state: text }', comment: child, alert: child, visit: child },
    { tickets: 'table: ticket', comments: 'table: comment', alerts: 'table: alert', visits: 'table: visit' },
  )}
archive: { closed: { table: ticket, where: "state = 'closed'", related: { comment.ticket: archive, alert.ticket: clear, visit.ticket: delete } } }`);
  for (const [name, csv] of Object.entries(feeds)) await load(name, csv);
  await ended(cluster, cluster.api.runArchive('closed'));
}

test.each([
  ['the same', String],
  ['respelt', swapped],
])('rows of archived records, %s, bring nothing back', async (_, spell) => {
  await loadAndArchive();
  expect((await load('tickets', spell(feeds.tickets))).counts).toEqual({ skipped: 3, unchanged: 1 });
  expect((await load('comments', spell(feeds.comments))).counts).toEqual({ skipped: 2, unchanged: 1 });
  expect((await load('alerts', spell(feeds.alerts))).rejects).toEqual([]);
  expect((await load('visits', spell(feeds.visits))).counts).toEqual({ skipped: 1 });
  expect([await lines('select number from ticket'), await lines('select id, ticket from alert')]).toEqual([
    ['4'],
    ['a1 null'],
  ]);
});

test('a changed row restores its record, and so does a new one that refers to it', async () => {
  await loadAndArchive();
  const ids = await lines('select sys_id from ar_ticket where number < 3');
  expect((await load('tickets', 'number,state / 1,open / 3,closed')).counts).toEqual({ updated: 1, skipped: 1 });
  expect((await load('comments', 'id,ticket / c9,2')).counts).toEqual({ inserted: 1 });
  expect(await lines('select sys_id from ticket where number < 4')).toEqual(ids);
  expect(await lines('select id from comment')).toEqual(['c1', 'c2', 'c4', 'c9']);
});
