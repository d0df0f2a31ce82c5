import type { Attempt } from '#cluster';
import type { Bundle, ImportDefinition } from '#definitions';
import { ScriptHost, type TransformedRow } from '#scripts';
import { quoteNumbers, SourceError, type WholeRow } from '#sources';
import { readOnlyTransaction } from './script-source.js';

/** A column added to a transformed row: that it was skipped, or the line that it came from where it cannot keep that. */
export const NOTE_COLUMN = 'sys_note';
export const SKIPPED_NOTE = 'skipped';
export const SCRIPT_THREW = 'the transform script threw: ';

const ROWS_IN_CALL = 1_000;

const withNote = (json: string, note: string): string =>
  `{"${NOTE_COLUMN}":"${note}"${/^\{\s*\}/.test(json) ? '' : ','}${json.slice(1)}`;

/** Passes a source's rows through the import's script, a batch to a call, all in one process. */
export async function* transformedRows(
  attempt: Attempt,
  bundle: Bundle,
  script: NonNullable<ImportDefinition['transform']>,
  source: AsyncGenerator<WholeRow[]>,
): AsyncGenerator<WholeRow[]> {
  const { labels } = attempt.claim;
  const transaction = readOnlyTransaction(attempt);
  let host: ScriptHost | undefined;

  async function call(rows: WholeRow[]): Promise<TransformedRow[]> {
    let results: TransformedRow[] = [];
    if (!host || host.retired) host = new ScriptHost(script.memoryBytes, attempt.log);
    const outcome = await host.call({
      definition: script,
      code: bundle.scripts.get(script.script)!,
      rowsToTransform: `[${rows.map(({ json, textual }) => (textual ? json : quoteNumbers(json))).join()}]`,
      properties: { run: { id: labels.run, chain: labels.chain, import: labels.import } },
      methods: {
        transformed({ clean }, made) {
          results = (made as TransformedRow[]).map((result) =>
            'threw' in result ? { threw: clean(result.threw) } : result,
          );
        },
      },
      transaction,
      log: attempt.log,
      signal: attempt.signal,
    });
    attempt.reportProgress();
    if (outcome.kind === 'failed') throw new SourceError(outcome.message);
    return results;
  }

  let last = { part: undefined as unknown, line: 0 };
  /** Each row needs a line of its own, so one that follows a row that became several may be pushed down. */
  function placed(row: WholeRow, json: string, note?: string): WholeRow {
    last = { part: row.part, line: row.part === last.part ? Math.max(row.line, last.line + 1) : row.line };
    note ??= last.line === row.line ? undefined : `${row.part.unit} ${row.line}`;
    return { ...row, json: note === undefined ? json : withNote(json, note) };
  }

  async function transform(rows: WholeRow[], calling: Promise<TransformedRow[]>): Promise<WholeRow[]> {
    const results = (await calling).values();
    return rows.flatMap((row) => {
      if (row.problem) return placed(row, row.json);
      const result = results.next().value!;
      if ('threw' in result) return { ...placed(row, row.json), problem: SCRIPT_THREW + result.threw };
      return result.length === 0 ? placed(row, row.json, SKIPPED_NOTE) : result.map((json) => placed(row, json));
    });
  }

  try {
    // The script works on one batch while the next is read and the last is stored.
    let pending: Promise<WholeRow[]> | undefined;
    for await (const read of source) {
      for (let from = 0; from < read.length; from += ROWS_IN_CALL) {
        const [rows, done] = [read.slice(from, from + ROWS_IN_CALL), await pending];
        pending = transform(rows, call(rows.filter(({ problem }) => !problem)));
        pending.catch(() => {});
        if (done) yield done;
      }
    }
    if (pending) yield await pending;
  } finally {
    host?.retire();
    transaction.lastWork?.abandon();
  }
}
