// Passing over a known row, or joining sparse batches, must end as comparing every row afresh would.
import { expect, test } from 'vitest';
import { ended } from '../archive/support.js';
import { importsOn, project } from '../imports/support.js';
import { useCluster } from '../support/cluster.js';

const cluster = useCluster();
const { load, lines } = importsOn(cluster);

const PC = 'key: [serial], alternateKeys: [[uuid]], fields: { serial: text, uuid: text, owner: text }';

test('a row whose key lost to a stronger source is a possible duplicate once another record has that key', async () => {
  await cluster.apply(
    project(
      { pc: `${PC}, precedence: { sources: [strong, weak] }` },
      { strong: 'table: pc', weak: 'table: pc, absent: retire, maxRejected: 100%' },
    ),
  );
  await load('strong', 'serial,uuid / A,u1');
  expect((await load('weak', 'serial,uuid / B,u1')).counts).toEqual({ unchanged: 1 });
  await load('strong', 'serial,uuid / A,u1 / B,u2');
  expect((await load('weak', 'serial,uuid / B,u1')).rejects).toEqual(['2 possible_duplicate']);
});

test('two rows that each agree with one record are still rivals', async () => {
  await cluster.apply(project({ pc: PC }, { main: 'table: pc, blank: keep, maxRejected: 100%', other: 'table: pc' }));
  await load('other', 'serial,uuid / A,u1');
  await load('main', 'serial,uuid,owner / A,,ann');
  await load('main', 'serial,uuid,owner / ,u1,ann');
  expect((await load('main', 'serial,uuid,owner / A,,ann / ,u1,ann')).rejects).toEqual(['3 possible_duplicate']);
});

const PRICE = 'key: [tag], fields: { tag: text, day: date, cost: decimal }';

test('a known row has its say in a column that it once left in dispute', async () => {
  await cluster.apply(project({ price: PRICE }, { prices: 'table: price, batchSize: 1' }));
  await load('prices', 'tag;day;cost / a;27.03.2024;1 / b;;2,5 / c;;2.5');
  await load('prices', 'tag;day;cost / a;27.03.2024;1 / b;;2,5 / d;;1.234');
  expect(await lines(`select cost from price where tag = 'd'`)).toEqual(['1234']);
});

test('the row of an archived record has its say in a decimal mark', async () => {
  await cluster.apply(`${project({ price: PRICE }, { prices: 'table: price, batchSize: 1' })}
archive: { cheap: { table: price, where: "tag = 'b'" } }`);
  const csv = 'tag;day;cost / a;;1.234 / b;;2,5';
  await load('prices', csv);
  await ended(cluster, cluster.api.runArchive('cheap'));
  expect((await load('prices', csv)).counts).toEqual({ unchanged: 1, skipped: 1 });
  expect(await lines('select cost from price')).toEqual(['1234']);
});

test.each([
  ['new', 8, 'n'],
  ['new', 100, 'n'],
  ['changed', 8, 'z'],
  ['changed', 100, 'z'],
])('a %s record takes a unique value that an earlier row gives up, in batches of %i', async (_, size, taker) => {
  await cluster.apply(
    project(
      { desk: 'key: [tag], fields: { tag: text, phone: integer }' },
      { desks: `table: desk, batchSize: ${size}, maxRejected: 100%` },
    ),
  );
  await cluster.query('create unique index if not exists one_phone on desk (phone)');
  const rest = 'b, / c, / d, / e, / f, / g, / h,';
  await load('desks', `tag,phone / a,1 / ${rest} / z,`);
  await load('desks', `tag,phone / a,+2 / ${rest} / ${taker},1`);
  expect(await lines('select tag, phone from desk where phone is not null')).toEqual(['a 2', `${taker} 1`]);
});

test('a row whose self reference found an archived record is compared again once that is back', async () => {
  const job = 'key: [id], fields: { id: text, state: text, parent: { references: job } }';
  await cluster.apply(`${project({ job }, { jobs: 'table: job, blank: keep' })}
archive: { closed: { table: job, where: "state = 'closed'", related: { job.parent: clear } } }`);
  await load('jobs', 'id,state,parent / 1,closed, / 2,new,1 / 3,open,');
  await ended(cluster, cluster.api.runArchive('closed'));
  await cluster.query(`update job set parent = (select sys_id from job where id = '3') where id = '2'`);
  for (const row of ['2,open,1', '1,open,', '2,open,1']) await load('jobs', `id,state,parent / ${row}`);
  expect(await lines('select j.id, p.id from job j join job p on p.sys_id = j.parent')).toEqual(['2 1']);
});
