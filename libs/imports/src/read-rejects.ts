import { CatenaError, type Page, type RejectedRow, type RejectGroup } from '#contracts';
import type { Queryable } from '#database';
import { type Layout, rejectsCsvHeader, rejectsCsvRow } from '#sources';

const EXAMPLES = 3;
const CSV_PAGE = 2_000;

interface SetWithRejects {
  id: string;
  import: string;
  file: string;
  layout: Layout;
}

type StoredReject = Omit<RejectedRow, 'import' | 'file'>;

const COLUMNS = 'line, column_name as column, value, reason, message';

function setsWithRejects(database: Queryable, run: string, name: string | undefined): Promise<SetWithRejects[]> {
  return database.query<SetWithRejects>(
    `select s.id, i.name as import, s.file, s.layout
     from catena.run_import i join catena.import_set s on s.run_import = i.id and not s.discarded
     where i.run_id = $1 and ($2::text is null or i.name = $2)
       and exists (select from catena.receipt where import_set = s.id and rejected > 0)
     order by s.id`,
    [run, name],
  );
}

const placed = (set: SetWithRejects, row: StoredReject): RejectedRow => ({
  import: set.import,
  file: set.file,
  ...row,
});

export async function readRejectGroups(database: Queryable, run: string, name?: string): Promise<RejectGroup[]> {
  const groups: RejectGroup[] = [];
  for (const set of await setsWithRejects(database, run, name)) {
    const found = await database.query<Omit<RejectGroup, 'import'>>(
      `select reason, column_name as column, count, (
         select json_agg(example) from (
           select ${COLUMNS} from catena.unloaded_row u
           where import_set = $1 and line >= g.first_line and outcome = 'rejected'
             and u.reason = g.reason and u.column_name is not distinct from g.column_name
           order by line limit ${EXAMPLES}) example) as examples
       from (select reason, column_name, count(*)::int, min(line) as first_line from catena.unloaded_row
             where import_set = $1 and outcome = 'rejected' group by 1, 2) g order by first_line`,
      [set.id],
    );
    for (const group of found) {
      groups.push({ import: set.import, ...group, examples: group.examples.map((row) => placed(set, row)) });
    }
  }
  return groups.sort((a, b) => b.count - a.count);
}

function rejectsAfter<Row extends { line: number }>(
  database: Queryable,
  columns: string,
  set: SetWithRejects,
  line: number,
  limit: number,
): Promise<Row[]> {
  return database.query<Row>(
    `select ${columns} from catena.unloaded_row
     where import_set = $1 and line > $2 and outcome = 'rejected' order by line limit $3`,
    [set.id, line, limit],
  );
}

/** The cursor is the last row's import set and line. */
export async function readRejectedRows(
  database: Queryable,
  run: string,
  { import: name, cursor = '0-0', limit }: { import?: string | undefined; cursor?: string | undefined; limit: number },
): Promise<Page<RejectedRow>> {
  const [lastSet = 0, lastLine = 0] = cursor.split('-').map(Number);
  const items: RejectedRow[] = [];
  for (const set of await setsWithRejects(database, run, name)) {
    if (Number(set.id) < lastSet) continue;
    const after = Number(set.id) === lastSet ? lastLine : 0;
    const rows = await rejectsAfter<StoredReject>(database, COLUMNS, set, after, limit - items.length);
    items.push(...rows.map((row) => placed(set, row)));
    if (items.length === limit) return { items, next: `${set.id}-${items.at(-1)!.line}` };
  }
  return { items, next: null };
}

/** One import's rejected rows, to mend and import again. Empty where there are none. */
export async function rejectsAsCsv(database: Queryable, run: string, name?: string): Promise<AsyncIterable<string>> {
  const sets = await setsWithRejects(database, run, name);
  if (sets.length > 1) {
    const names = sets.map((set) => set.import).join(', ');
    throw new CatenaError('invalid_request', `Several imports rejected rows: ${names}. Choose one with --import.`);
  }
  return (async function* () {
    for (const set of sets) {
      yield rejectsCsvHeader(set.layout);
      for (let after: number | undefined = 0; after !== undefined;) {
        const rows: (StoredReject & { raw: Buffer })[] = await rejectsAfter(
          database,
          `${COLUMNS}, raw`,
          set,
          after,
          CSV_PAGE,
        );
        const why = ({ line, column, message }: StoredReject): string =>
          `line ${line}${column ? `, column ${column}` : ''}: ${message}`;
        yield rows.map((row) => rejectsCsvRow(set.layout, row.raw, why(row))).join('');
        after = rows.at(-1)?.line;
      }
    }
  })();
}
