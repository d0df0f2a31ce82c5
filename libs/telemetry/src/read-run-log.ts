import { CatenaError, type LogEntry, type LogLevel, logLevels } from '#contracts';
import type { Queryable } from '#database';

export interface LogFilter {
  import?: string | undefined;
  /** The least level. */
  level?: LogLevel | undefined;
  /** Looked for in the message and the data, in any letter case. */
  text?: string | undefined;
  cursor?: string | undefined;
  limit: number;
}

export async function readRunLog(database: Queryable, run: string, filter: LogFilter): Promise<LogEntry[]> {
  const levels = logLevels.slice(logLevels.indexOf(filter.level ?? 'debug'));
  const entries = await database.query<LogEntry>(
    `select id, to_json(time) as time, level, import, attempt_id as attempt, node, message, data from catena.log
     where run_id = $1 and id > $2 and ($3::text is null or import = $3) and level = any($5)
       and ($6::text is null or strpos(lower(concat_ws(' ', message, data)), lower($6)) > 0)
     order by id limit $4`,
    [run, filter.cursor ?? 0, filter.import, filter.limit, levels, filter.text],
  );
  if (
    entries.length > 0 ||
    (await database.query('select from catena.run where id = $1 and pruned', [run])).length === 0
  )
    return entries;
  throw new CatenaError(
    'not_found',
    `The log of run ${run} is no longer kept: the run is older than the project's "retain".`,
  );
}
