import { isUtf8 } from 'node:buffer';
import type { FileSource } from '#definitions';
import { findHeader, type Layout } from './find-header.js';
import { Rows } from './rows.js';
import { SourceError } from './source-error.js';
import { splitRows } from './split-rows.js';

const MAX_ROW_MB = 16;
const HEAD_BYTES = 1 << 20;
const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

export interface Feed {
  layout: Layout;
  /** A batch's bytes, split again from its first line, give the same rows. */
  batches: AsyncGenerator<{ rows: Rows; firstLine: number }>;
}

/** Finds the header, then cuts the rest into batches. The caller ends `bytes`. */
export async function readCsv(
  bytes: AsyncIterable<Buffer>,
  { file, encoding, ...source }: FileSource,
  wanted: string[],
  batchSize: number,
): Promise<Feed> {
  const pieces = (new TextDecoder(encoding).encoding === 'utf-8' ? bytes : toUtf8(bytes, file, encoding))[
    Symbol.asyncIterator
  ]();
  let unread: Buffer = Buffer.alloc(0);
  let line = 1;
  let final = false;

  async function readMore(): Promise<void> {
    if (unread.length > MAX_ROW_MB << 20) {
      throw new SourceError(
        `${file} line ${line}: the row is over the limit of ${MAX_ROW_MB} MB. Is a quote left open?`,
      );
    }
    const piece = await pieces.next();
    if (piece.done) final = true;
    else unread = Buffer.concat([unread, piece.value]);
  }

  function consume(end: number, nextLine: number): Buffer {
    const consumed = unread.subarray(0, end);
    if (!isUtf8(consumed)) throw notUtf8(consumed, file, line);
    unread = unread.subarray(end);
    line = nextLine;
    return consumed;
  }

  while (!final && unread.length < HEAD_BYTES) await readMore();
  if (BYTE_ORDER_MARK.equals(unread.subarray(0, 3))) consume(3, 1);
  const header = findHeader(unread, { file, delimiter: source.delimiter, wanted, final });
  if (!header) throw new SourceError(`${file}: it ${final ? 'is empty' : 'has no header in its first megabyte'}.`);
  consume(header.rest, header.restLine);
  const { delimiter } = header.layout;

  async function* batches(): Feed['batches'] {
    for (let firstRow = 0; !final || unread.length > 0;) {
      const firstLine = line;
      const split = splitRows(unread, { file, delimiter, firstLine, final, maxRows: batchSize });
      const rows = Rows.numbered(consume(split.rest, split.restLine), split, firstRow);
      firstRow += rows.count;
      if (rows.count > 0) yield { rows, firstLine };
      if (rows.count < batchSize && !final) await readMore();
    }
  }
  return { layout: header.layout, batches: batches() };
}

async function* toUtf8(bytes: AsyncIterable<Buffer>, file: string, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const piece of bytes) yield Buffer.from(decoder.decode(piece, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new SourceError(
      `${file}: it is not valid ${encoding}. Set the source's \`encoding\` to the one it was saved in.`,
    );
  }
}

function notUtf8(bytes: Buffer, file: string, firstLine: number): SourceError {
  const lines = bytes.toString('latin1').split(/\r\n|\r|\n/);
  const line = firstLine + lines.findIndex((text) => !isUtf8(Buffer.from(text, 'latin1')));
  return new SourceError(
    `${file} line ${line}: it is not valid UTF-8. Save it as UTF-8, or set the source's \`encoding\`, such as windows-1252 or utf-16le.`,
  );
}
