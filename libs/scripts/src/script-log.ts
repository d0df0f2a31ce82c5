import type { LogLevel } from '#contracts';
import type { RunLog } from '#telemetry';
import { MAX_LOG_LINES } from './messages.js';
import type { Secrets } from './secrets.js';

const MAX_LINE = 8_000;

/** What a script logs or prints, scrubbed and bounded. */
export class ScriptLog {
  private lines = 0;

  constructor(
    private readonly log: RunLog,
    private readonly secrets: Secrets,
  ) {}

  write(level: LogLevel, message: string, json?: string): void {
    if (!this.log.keeps(level) || this.lines > MAX_LOG_LINES) return;
    if (this.lines++ === MAX_LOG_LINES) {
      this.log.write('warn', `The script logged over ${MAX_LOG_LINES} lines; the rest are dropped.`);
    } else {
      this.log.write(level, this.clean(message), json === undefined ? undefined : this.secrets.scrubJson(json));
    }
  }

  /** Scrubbed before it is cut, since half a secret would not be found. */
  clean(text: string): string {
    return this.secrets.scrub(text).slice(0, MAX_LINE);
  }
}
