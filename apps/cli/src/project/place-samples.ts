import { createHash } from 'node:crypto';
import { constants, createReadStream, existsSync } from 'node:fs';
import { access, chmod, copyFile, mkdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { CatenaError } from '#contracts';
import type { SampleFile } from '#drafting';
import { dataFolder } from '../cluster/data-folder.js';
import type { Invocation } from '../invocation.js';

export interface Placement {
  folder: string;
  samples: (SampleFile & { copy: boolean })[];
}

/** What a source's `file` would take for a pattern or a variable. */
const SPECIAL = /[*?]|\$(?=\{)/g;

/** Decides where a run will find each sample. It writes nothing. */
export async function placeSamples(cli: Invocation, paths: string[]): Promise<Placement> {
  const given = new Map<string, string>();
  for (const path of paths) given.set(await readableFile(path), path);

  let folder = dataFolder(cli, undefined);
  let root = await realpath(folder).catch(() => folder);
  const inPlace = (real: string): string | undefined => {
    const file = relative(root, real);
    return file.split(sep)[0] === '..' || isAbsolute(file) || file.match(SPECIAL) ? undefined : file;
  };
  // Once there is a data/, it is the only folder that a run reads.
  if (!cli.host.env.CATENA_DATA_DIR && folder === cli.projectDir && ![...given.keys()].every(inPlace))
    [folder, root] = [join(folder, 'data'), join(root, 'data')];

  const samples: Placement['samples'] = [];
  for (const [real, path] of given) {
    let file = inPlace(real);
    for (let count = 1; file === undefined; count++) {
      const name = basename(path).replace(SPECIAL, '_');
      const tried = count === 1 ? name : name.replace(/(?=\.)|$/, `-${count}`);
      const there = join(root, tried);
      if (samples.some((sample) => sample.file === tried)) continue;
      if (!existsSync(there) || (inPlace(await realpath(there)) && (await sameContent(there, real)))) file = tried;
    }
    samples.push({ path, file, copy: !existsSync(join(root, file)) });
  }
  return { folder, samples };
}

/** Copies, since a source cannot follow a link out of the data folder. */
export async function copySamples({ folder, samples }: Placement): Promise<void> {
  for (const { path, file } of samples.filter(({ copy }) => copy)) {
    const target = join(folder, file);
    await mkdir(dirname(target), { recursive: true });
    await copyFile(path, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    // The next feed must be able to take its place.
    await chmod(target, (await stat(target)).mode | constants.S_IWUSR);
  }
}

async function readableFile(path: string): Promise<string> {
  const refuse = (why: string): never => {
    throw new CatenaError('invalid_request', `${path}: ${why}`);
  };
  await access(path, constants.R_OK).catch(({ code }: NodeJS.ErrnoException) =>
    refuse(code === 'EACCES' ? 'you may not read it.' : 'there is no such file.'),
  );
  const stats = await stat(path);
  if (stats.isDirectory()) refuse(`it is a folder. Name its files, as in ${join(path, '*.csv')}.`);
  if (!stats.isFile()) refuse('it is not a plain file.');
  return realpath(path);
}

async function sameContent(one: string, other: string): Promise<boolean> {
  const digest = async (path: string) => {
    const hash = createHash('sha256');
    await pipeline(createReadStream(path), hash);
    return hash.digest('hex');
  };
  return (await stat(one)).isFile() && (await digest(one)) === (await digest(other));
}
