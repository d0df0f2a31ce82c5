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

async function archiveClosed(
  table: string,
  imports: Record<string, string>,
  rows: Record<string, string>,
  related = '',
) {
  await cluster.apply(`${project({ job: table }, imports)}
archive: { closed: { table: job, where: "state = 'closed'", related: { ${related} } } }`);
  for (const [name, csv] of Object.entries(rows)) await load(name, csv);
  await ended(cluster, cluster.api.runArchive('closed'));
}

test.each([
  ['an alternate key', 'key: [code], alternateKeys: [[id]],', ''],
  ['a native key', '', ', nativeKey: id'],
])('an archived record is known by %s', async (_, keys, nativeKey) => {
  await archiveClosed(
    `${keys} fields: { code: text, id: text, state: text, original: text, fingerprint: text }`,
    { jobs: `table: job${nativeKey}` },
    { jobs: 'code,id,state / A,1,closed / B,2,closed / C,3,open' },
  );
  expect((await load('jobs', 'id,state / 1,closed / 2,open')).counts).toEqual({ skipped: 1, updated: 1 });
  expect(await lines('select code, state from job')).toEqual(['B open', 'C open']);
});

test('a weaker source that still disagrees restores nothing', async () => {
  const rows = { weak: 'id,state / 1,open', strong: 'id,state / 1,closed' };
  await archiveClosed(
    'key: [id], precedence: { sources: [strong, weak] }, fields: { id: text, state: text }',
    { strong: 'table: job', weak: 'table: job' },
    rows,
  );
  expect([(await load('weak', rows.weak)).counts, await lines('select id from job')]).toEqual([{ skipped: 1 }, []]);
});

test.each(['reject', 'create'])('a self reference finds an archived record, with onMissing: %s', async (onMissing) => {
  await archiveClosed(
    'key: [id], fields: { id: text, state: text, parent: { references: job } }',
    { jobs: `table: job, map: { parent: { onMissing: ${onMissing} } }` },
    { jobs: 'id,state,parent / 1,closed, / 2,open,1 / 3,closed, / 4,closed,' },
    'job.parent: clear',
  );
  const again = await load('jobs', 'state,id,parent / closed,1, / open,2,1');
  expect([again.counts, await lines('select id from job')]).toEqual([{ skipped: 1, unchanged: 1 }, ['2']]);
  const { counts } = await load('jobs', 'id,state,parent / 3,open, / 5,open,3 / 6,open,4');
  expect(counts).toEqual({ inserted: 2, updated: 1 });
  expect(await lines('select j.id, p.id, p.state from job j join job p on p.sys_id = j.parent')).toEqual([
    '5 3 open',
    '6 4 closed',
  ]);
});

test('of two rows that point to one archived record, the stronger identifier has it', async () => {
  await archiveClosed(
    'key: [code], alternateKeys: [[id]], fields: { code: text, id: text, state: text }',
    { jobs: 'table: job' },
    { jobs: 'code,id,state / A,1,closed' },
  );
  expect((await load('jobs', 'code,id,state / N,1,open / A,2,open')).rejects).toEqual(['2 possible_duplicate']);
  expect(await lines('select code, id from job')).toEqual(['A 2']);
});
