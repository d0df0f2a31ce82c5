import { createReadStream } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { CatenaError, messageOf } from '#contracts';
import type { ApiClient } from './client.js';

export interface LocalFile {
  import: string;
  path: string;
  /** Undefined for a pipe. */
  size: number | undefined;
}

function unreadable(path: string, error: unknown): CatenaError {
  const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
  return new CatenaError(
    'invalid_request',
    `Cannot read ${path}: ${isMissing ? 'there is no such file' : messageOf(error)}.`,
  );
}

/** Refuses a wrong path before anything has been started or sent. */
export async function findFiles(paths: Map<string, string>): Promise<LocalFile[]> {
  const files: LocalFile[] = [];
  for (const [name, path] of paths) {
    try {
      await access(path, constants.R_OK);
      const found = await stat(path);
      if (found.isDirectory()) throw new Error('it is a folder');
      files.push({ import: name, path, size: found.isFile() ? found.size : undefined });
    } catch (error) {
      throw unreadable(path, error);
    }
  }
  return files;
}

/** Gives the uploads' ids by import. A file that several imports take is sent once. */
export async function uploadFiles(api: ApiClient, files: LocalFile[]): Promise<Record<string, string>> {
  const ids = new Map<string, string>();
  for (const file of files) {
    if (ids.has(file.path)) continue;
    const { id } = await api.upload(basename(file.path), bytesOf(file), file.size).catch((error: unknown) => {
      if (!(error instanceof CatenaError) || error.code !== 'too_large') throw error;
      throw new CatenaError(
        'invalid_request',
        `${file.path} was refused. ${error.message} Pack it with gzip, or split it.`,
      );
    });
    ids.set(file.path, id);
  }
  return Object.fromEntries(files.map((file) => [file.import, ids.get(file.path)!]));
}

/** A file that is still being written must not pass for a whole one, so its last piece waits until its end is seen. */
async function* bytesOf({ path, size }: LocalFile): AsyncGenerator<Buffer> {
  let read = 0;
  let held: Buffer | undefined;
  try {
    for await (const piece of createReadStream(path, { highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>) {
      read += piece.length;
      if (read > (size ?? Infinity)) break;
      if (held) yield held;
      held = piece;
    }
    if (read !== (size ?? read)) throw new Error('it changed while it was being sent');
  } catch (error) {
    throw unreadable(path, error);
  }
  if (held) yield held;
}
