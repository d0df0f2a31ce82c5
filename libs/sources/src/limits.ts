import { SourceError } from './source-error.js';

export const MB = 2 ** 20;
export const MAX_ROW_BYTES = 16 * MB;
export const MAX_DEPTH = 200;
const MAX_FILES = 100_000;
/** For one file or page, as it arrives and once unpacked. */
const MAX_PART_BYTES = 20 * 1024 * MB;

export const rowTooLarge = (place: string, hint = ''): SourceError =>
  new SourceError(`${place}: the row is over the limit of ${MAX_ROW_BYTES / MB} MB.${hint}`);

export function checkFileCount(name: string, count: number): void {
  if (count > MAX_FILES) throw new SourceError(`${name}: it has more than 100,000 files, which is the limit.`);
}

export function checkSize(name: string, bytes: number): void {
  if (bytes > MAX_PART_BYTES) throw new SourceError(`${name}: it is over the limit of 20 GB. Split it.`);
}

/** Real feeds pack to a fifth or a thirtieth of their size. Only a run of one byte comes near a thousandth. */
export function checkUnpacked(name: string, unpacked: number, packed: number): void {
  checkSize(name, unpacked);
  if (unpacked > 128 * MB && unpacked > 250 * packed) {
    throw new SourceError(`${name}: it unpacks to over 128 MB and over 250 times its size, which is the limit.`);
  }
}

/** One long text may stand in many rows, as a workbook's shared string or a `$` path's value does. */
export function checkPending(name: string, bytes: number): void {
  if (bytes > 160 * MB)
    throw new SourceError(`${name}: a small part of it expands to over 160 MB of rows, which is the limit.`);
}
