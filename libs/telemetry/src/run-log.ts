import type { LogLevel } from '#contracts';
import type { LogLabels, RunLogWriter } from './run-log-writer.js';

const DEBUG = 'import.debug';
const MAX_DIAGNOSTIC_LINES = 1_000;
const MAX_DIAGNOSTIC_TEXT = 16_000;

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
