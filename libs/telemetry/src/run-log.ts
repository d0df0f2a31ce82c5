import { CatenaError, type LogEntry, type LogLevel, logLevels } from '#contracts';
import { type Database, type Queryable, storableText } from '#database';
import type { Log } from './log.js';
import type { PropertyValues } from './property-values.js';

const DEBUG = 'import.debug';
const MAX_DIAGNOSTIC_LINES = 1_000;
const MAX_DIAGNOSTIC_TEXT = 16_000;

export interface LogLabels {
  chain?: string;
  run?: string;
  import?: string;
  attempt?: string;
  eventQueue?: string;
  event?: string;
  eventId?: string;
  rule?: string;
  migration?: string;
}

type Line = [string, Date, LogLevel, string | undefined, string | undefined, string, string | undefined];

/** Stores runs' log lines outside any transaction, so that they outlive it. */
export class RunLogWriter {
  private waiting: Line[] = [];
  private written = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly node: string,
    readonly properties: PropertyValues,
  ) {}

  write(labels: LogLabels, level: LogLevel, message: string, data?: object): void {
    this.log[level]({ ...labels, data }, '%s', message);
    if (labels.run === undefined) return;
    const json = data && JSON.stringify(data);
    const line: Line = [labels.run, new Date(), level, labels.import, labels.attempt, storableText(message), json];
    if (this.waiting.push(line) === 1) this.written = this.written.then(() => this.store());
  }

  /** Whether the level is kept whatever the properties say. */
  keeps(level: LogLevel): boolean {
    return level !== 'debug' || this.log.isLevelEnabled(level);
  }

  flush(): Promise<void> {
    return this.written;
  }

  private async store(): Promise<void> {
    const lines = this.waiting;
    this.waiting = [];
    const columns = lines[0]!.map((_, column) => lines.map((line) => line[column]));
    await this.database
      .query(
        `insert into catena.log (run_id, time, level, import, attempt_id, message, data, node)
         select *, $8 from unnest($1::bigint[], $2::timestamptz[], $3::text[], $4::text[], $5::bigint[], $6::text[], $7::json[])`,
        [...columns, this.node],
      )
      .catch((err: unknown) => this.log.warn({ err }, 'Log lines were not stored with their run'));
  }
}

/** A log whose lines go to the node's output and to `catena logs`. */
export class RunLog {
  constructor(
    private readonly writer: RunLogWriter,
    private readonly labels: LogLabels,
    /** Diagnostic lines so far, by property. An attempt's logs share one count. */
    private readonly diagnosed = new Map<string, number>(),
  ) {}

  with(labels: LogLabels): RunLog {
    return new RunLog(this.writer, { ...this.labels, ...labels }, this.diagnosed);
  }

  get propertyNames(): string[] {
    return this.writer.properties.names;
  }

  /** The live value for this log's chain and import. A diagnostic that is off has none; a switch that is on is 'true'. */
  property(name: string): string | undefined {
    return this.writer.properties.get(name, this.labels);
  }

  keeps(level: LogLevel): boolean {
    return this.writer.keeps(level) || (this.property(DEBUG) !== undefined && this.hasRoom(DEBUG));
  }

  write(level: LogLevel, message: string, data?: object): void {
    if (this.writer.keeps(level)) this.writer.write(this.labels, level, message, data);
    else if (this.keeps(level)) this.diagnose(DEBUG, message, data);
  }

  /** Stores a debug line, whatever `import.debug` says. False once the property has had all its lines in this attempt. */
  diagnose(property: string, message: string, data?: object): boolean {
    if (!this.hasRoom(property)) return false;
    const count = (this.diagnosed.get(property) ?? 0) + 1;
    this.diagnosed.set(property, count);
    if (count <= MAX_DIAGNOSTIC_LINES) {
      this.writer.write(this.labels, 'debug', message.slice(0, MAX_DIAGNOSTIC_TEXT), data && withinBounds(data));
      return true;
    }
    const notice = `${property} has logged ${MAX_DIAGNOSTIC_LINES} lines in this attempt; the rest are dropped.`;
    this.writer.write(this.labels, 'debug', notice);
    return false;
  }

  private hasRoom(property: string): boolean {
    return this.labels.run !== undefined && (this.diagnosed.get(property) ?? 0) <= MAX_DIAGNOSTIC_LINES;
  }
}

function withinBounds(data: object): object {
  const json = JSON.stringify(data, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value));
  if (json.length <= MAX_DIAGNOSTIC_TEXT) return JSON.parse(json) as object;
  return { start: json.slice(0, MAX_DIAGNOSTIC_TEXT), omitted: `${json.length - MAX_DIAGNOSTIC_TEXT} characters` };
}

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
