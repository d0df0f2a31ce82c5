import { chmod, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const READINGS = 20_000;

export interface Workspace {
  /** The checkout. */
  root: string;
  projectDir: string;
  /** A temporary folder for all that the drill writes. */
  dir: string;
  dataDir: string;
  remove(): Promise<void>;
}

/** Writes the feeds of the drill's project to a temporary folder. */
export async function makeWorkspace(root: string): Promise<Workspace> {
  const dir = await mkdtemp(join(tmpdir(), 'catena-drill-'));
  const dataDir = join(dir, 'data');
  const feeds = {
    'readings.csv': ['number', ...Array.from({ length: READINGS }, (_, i) => i + 1)],
    'parent.csv': ['code', 'a', 'b'],
    'child.csv': ['code', 'c', 'd', 'e'],
  };
  // Containers read these as another user, whatever this one's umask.
  await mkdir(dataDir);
  await chmod(dataDir, 0o755);
  for (const [name, lines] of Object.entries(feeds)) {
    await writeFile(join(dataDir, name), `${lines.join('\n')}\n`);
    await chmod(join(dataDir, name), 0o644);
  }
  const projectDir = join(root, 'drills/drill/project');
  return { root, projectDir, dir, dataDir, remove: () => rm(dir, { recursive: true, force: true }) };
}
