import type { Table } from '../feeds/feed.js';
import { createPeerTable } from '../peers/peer-table.js';
import type { Project } from '../rig/project.js';
import type { Server } from '../rig/server.js';
import { verify } from '../rig/verify.js';

const TARGETS = { person: 5_000, site: 200 };

const tables: Table[] = [
  ...Object.keys(TARGETS).map((name): Table => ({ name, key: ['code'], fields: { code: 'text', name: 'text' } })),
  {
    name: 'ticket',
    key: ['number'],
    fields: {
      number: 'integer',
      title: 'text',
      state: 'text',
      owner: { references: 'person' },
      site: { references: 'site' },
    },
  },
];

export const ticketProject = (references: 'display' | 'retain'): Project => ({
  tables: Object.fromEntries(tables.map(({ name, key, fields }) => [name, { key, fields }])),
  chains: {},
  archive: { closed: { table: 'ticket', where: "state = 'closed'", references } },
});

/** The same records for Catena and its peer: so many closed tickets, and an open one after every ten. Two targets share each name. */
export async function fillTickets(server: Server, closed: number): Promise<void> {
  for (const [name, size] of Object.entries(TARGETS)) {
    await server.query(
      `insert into ${name} (sys_id, code, name) select md5('${name}' || n)::uuid, n, '${name} ' || n / 2 from generate_series(0, ${size - 1}) n`,
    );
  }
  await server.query(
    `insert into ticket (sys_id, number, title, state, owner, site, sys_fingerprint)
     select (lpad(to_hex(n), 12, '0') || left(md5(n::text), 20))::uuid, n, 'Ticket about ' || left(md5(n::text), 12),
       case when n % 11 = 0 then 'open' else 'closed' end,
       md5('person' || n * 7919 % ${TARGETS.person})::uuid, md5('site' || n * 31 % ${TARGETS.site})::uuid, decode(md5(n::text), 'hex')
     from generate_series(1::bigint, ${closed + Math.floor(closed / 10)}) n`,
  );
  for (const table of tables) {
    const columns = ['sys_id', ...Object.keys(table.fields)].join(', ');
    await createPeerTable(server, table, 'gen_random_uuid()');
    await server.query(`insert into peer.${table.name} (${columns}) select ${columns} from public.${table.name}`);
  }
}

export async function verifySameArchive(server: Server, rows: number, columns: string): Promise<void> {
  const digest = (schema: string) =>
    `select count(*), sum(hashtextextended(row(sys_id, number, title, state, ${columns})::text, 0)) as digest,
       (select count(*) from ${schema}.ticket where state = 'closed') as left from ${schema}.ar_ticket`;
  const [ours, theirs] = await server.query<Record<string, string>>(`${digest('public')} union all ${digest('peer')}`);
  verify(
    Number(ours!.count) === rows && ours!.left === '0' && ours!.digest === theirs!.digest,
    `Catena and its peer left different archives: ${JSON.stringify([ours, theirs])}.`,
  );
}
