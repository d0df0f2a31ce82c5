import { readdir, readFile } from 'node:fs/promises';

const TICKS_A_SECOND = 100;

/** The CPU seconds that a process and its children, living or ended, have used. It needs /proc. */
export async function cpuSeconds(pid: number): Promise<number> {
  let ticks = 0;
  for (const entry of await readdir('/proc')) {
    // Not every entry is a process, and a process may end meanwhile.
    const stat = /^\d+$/.test(entry) ? await readFile(`/proc/${entry}/stat`, 'utf8').catch(() => '') : '';
    const fields = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .map(Number);
    if (Number(entry) === pid || fields[1] === pid) ticks += fields.slice(11, 15).reduce((sum, each) => sum + each, 0);
  }
  return ticks / TICKS_A_SECOND;
}
