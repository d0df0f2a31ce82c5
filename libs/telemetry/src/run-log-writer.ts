import type { LogLevel } from '#contracts';
import { type Database, storableText } from '#database';
import type { Log } from './log.js';
import type { PropertyValues } from './property-values.js';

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
