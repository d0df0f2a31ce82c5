import type { ArchiveJobView } from '#contracts';
import type { TestCluster } from '../support/cluster.js';
import { until } from '../support/until.js';

export const TABLES = `
tables:
  person: { key: [login], fields: { login: text, name: text } }
  ticket:
    key: [number]
    display: number
    fields: { number: integer, state: text, owner: { references: person }, parent: { references: ticket }, data: json, cost: decimal }
  incident: { extends: ticket, fields: { impact: { type: integer, required: true } } }
  problem: { extends: ticket }
  comment: { fields: { note: text, ticket: { references: ticket }, reply_to: { references: comment } } }
  alert: { key: [name], fields: { name: text, ticket: { references: ticket } } }
  view_count: { fields: { ticket: { references: ticket } } }`;

export const withRule = (more = '', tables = TABLES) => `${tables}
archive:
  closed:
    table: ticket
    where: state = 'closed'
    related: { ticket.parent: clear, comment.ticket: archive, comment.reply_to: archive, alert.ticket: clear, view_count.ticket: delete }
    ${more.split('; ').join('\n    ')}`;

const idOf = (kind: string, n: string) => `md5('${kind}' || ${n})::uuid`;

/** Even tickets are closed, and every third is an incident. Two people share each name. Ids are the same each time. */
export const fill = (cluster: TestCluster, tickets: number) =>
  cluster.query(`
    insert into person (sys_id, login, name) select ${idOf('p', 'n')}, 'p' || n, 'Name ' || n / 2 from generate_series(0, 3) n;
    insert into ticket (sys_id, sys_class, number, state, owner, parent, impact)
    select ${idOf('t', 'n')}, case when n % 3 = 0 then 'incident' else 'ticket' end, n, case when n % 2 = 0 then 'closed' else 'open' end,
      ${idOf('p', 'n % 4')}, ${idOf('t', 'nullif(n / 3, 0)')}, case when n % 3 = 0 then n end from generate_series(1, ${tickets}) n;
    insert into comment (sys_id, note, ticket) select ${idOf('c', 'n')}, 'on ' || n, ${idOf('t', 'n')} from generate_series(1, ${tickets}) n;
    insert into comment (sys_id, note, reply_to) select ${idOf('r', 'n')}, 'reply ' || n, ${idOf('c', 'n')} from generate_series(1, ${tickets}) n;
    insert into alert (sys_id, name, ticket) select ${idOf('a', 'n')}, 'a' || n, ${idOf('t', 'n')} from generate_series(1, ${tickets}) n`);

/** Every table that users see, whole but for the columns named. */
export async function snapshot(cluster: TestCluster, without = ['sys_seal']) {
  const tables: Record<string, string[]> = {};
  for (const { name } of await cluster.query(`select tablename as name from pg_tables where schemaname = 'public'`)) {
    const rows = await cluster.query(`select (to_jsonb(t) - $1::text[])::text as row from ${name} t order by sys_id`, [
      without,
    ]);
    if (rows.length > 0) tables[name] = rows.map(({ row }) => row);
  }
  return tables;
}

export async function ended(cluster: TestCluster, started: Promise<ArchiveJobView>) {
  const { id } = await started;
  const job = await until(async () => {
    const view = await cluster.api.archiveJob(id);
    return view.endedAt !== null && view;
  });
  return {
    ...job,
    did: Object.fromEntries(job.counts.map(({ action, table, records }) => [`${action} ${table}`, records])),
  };
}

export const migrationIn = (cluster: TestCluster, state: string) =>
  until(async () => (await cluster.api.migrations()).find((migration) => migration.state === state));
