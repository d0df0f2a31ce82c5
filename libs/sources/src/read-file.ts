import { constants } from 'node:fs';
import { open, realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { SourceError } from './source-error.js';

const PIECE_BYTES = 2 << 20;

const lastingFaults: Record<string, string> = {
  ENOENT: 'there is no such file in the data folder',
  ENOTDIR: 'there is no such file in the data folder',
  EACCES: 'the worker may not read it',
  ELOOP: 'its links lead in a circle',
  ENAMETOOLONG: 'its name is too long',
};

/** The file's bytes. Messages name it as the project does, so that no value of `${env:NAME}` is shown. */
export async function* readFile(
  dataDir: string | undefined,
  file: string,
  env: (name: string) => string | undefined,
): AsyncGenerator<Buffer> {
  if (dataDir === undefined) throw new SourceError(`${file}: this worker has no data folder; set CATENA_DATA_DIR.`);
  const name = file.replace(/\$\{env:(\w+)\}/g, (_, variable: string) => {
    const value = env(variable);
    if (value === undefined) throw new SourceError(`${file}: the worker's environment has no ${variable}.`);
    return value;
  });
  try {
    const root = await realpath(dataDir);
    const path = await realpath(resolve(root, name));
    const inside = relative(root, path);
    if (inside.split(sep)[0] === '..' || isAbsolute(inside)) {
      throw new SourceError(`${file}: it leads out of the data folder, which file sources cannot leave.`);
    }
    yield* readUnchanged(path, file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const lasting = lastingFaults[code];
    throw new SourceError(`${file}: ${lasting ? `${lasting} (${dataDir})` : `reading failed with ${code}`}.`, !lasting);
  }
}

async function* readUnchanged(path: string, file: string): AsyncGenerator<Buffer> {
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const before = await handle.stat({ bigint: true });
    if (!before.isFile()) throw new SourceError(`${file}: it is not a file.`);
    yield* handle.createReadStream({ highWaterMark: PIECE_BYTES, autoClose: false });
    const after = await handle.stat({ bigint: true });
    if (after.size !== before.size || after.mtimeNs !== before.mtimeNs) {
      throw new SourceError(`${file}: it changed while it was being read, so nothing was imported.`, true);
    }
  } finally {
    await handle.close();
  }
}
