import type { Page, RejectedRow, RejectGroup } from '#contracts';
import type { Queryable } from '#database';

const EXAMPLES = 3;

export interface RejectFilter {
  import?: string | undefined;
  reason?: string | undefined;
  /** Empty for rows that were rejected for no one column. */
  column?: string | undefined;
  /** The last row's import set and line. */
  cursor?: string | undefined;
  limit: number;
}

/** The kinds of reject in run $1, or in its import $2. */
const GROUPS = `select s.id as import_set, i.name as import, s.file, c.reason, c.column_name, sum(c.count)::int as count
  from catena.run_import i join catena.import_set s on s.run_import = i.id and not s.discarded
  join catena.reject_count c on c.import_set = s.id
  where i.run_id = $1 and ($2::text is null or i.name = $2) group by s.id, i.name, c.reason, c.column_name`;

/** The lines of the group `g`. The order leaves PostgreSQL only the index that needs no filtering. */
const linesOfGroup = (after: string, limit: string | number): string =>
  `select line from catena.unloaded_row
   where import_set = g.import_set and outcome = 'rejected' and reason = g.reason
     and (coalesce(column_name, ''), line) > (g.column_name, ${after}) and coalesce(column_name, '') <= g.column_name
   order by coalesce(column_name, ''), line limit ${limit}`;

const ROW = `json_build_object('import', g.import, 'file', g.file, 'line', u.line, 'column', u.column_name,
  'value', u.value, 'reason', u.reason, 'message', u.message)`;

export function countRejects(database: Queryable, run: string, name?: string): Promise<RejectGroup[]> {
  return database.query<RejectGroup>(
    `select import, reason, nullif(column_name, '') as column, count, examples from (${GROUPS}) g, lateral (
       select json_agg((select ${ROW} from catena.unloaded_row u where import_set = g.import_set and line = l.line)
                       order by line) as examples, min(line) as first_line
       from (${linesOfGroup('-1', EXAMPLES)}) l) e
     order by count desc, import_set, first_line`,
    [run, name],
  );
}

export async function pageRejects(database: Queryable, run: string, filter: RejectFilter): Promise<Page<RejectedRow>> {
  const [lastSet, lastLine] = (filter.cursor ?? '0-0').split('-');
  const found = await database.query<{ cursor: string; row: RejectedRow }>(
    `select import_set || '-' || line as cursor,
       (select ${ROW} from catena.unloaded_row u where import_set = g.import_set and line = g.line) as row
     from (select g.*, line from (${GROUPS}) g,
             lateral (${linesOfGroup('case when g.import_set = $5 then $6 else -1 end', '$7')}) l
           where ($3::text is null or reason = $3) and ($4::text is null or column_name = $4) and import_set >= $5
           order by import_set, line limit $7) g
     order by import_set, line`,
    [run, filter.import, filter.reason, filter.column, lastSet, lastLine, filter.limit],
  );
  return { items: found.map(({ row }) => row), next: found.length === filter.limit ? found.at(-1)!.cursor : null };
}
