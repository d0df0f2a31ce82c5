import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { hasCode } from '../files.js';

/**
 * Names a living process by its pid and the time of its start, since a pid alone is used again, above all after
 * a reboot. The name is fit for a file. Undefined if the process is gone or a zombie.
 */
export function identityOf(pid: number): string | undefined {
  const started = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
  return started && `${pid}-${started.replace(/\W/g, '')}`;
}

export function ownIdentity(): string {
  const identity = identityOf(process.pid);
  if (!identity) throw new Error('The local stack needs /proc (Linux) or ps (macOS) to keep track of its processes.');
  return identity;
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

export function isRunning(identity: string): boolean {
  return pidOf(identity) > 0 && identityOf(pidOf(identity)) === identity;
}

function startFromProc(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The program's name, in parentheses, may hold spaces. After it come the state and, 19 fields on, the start.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (fields[0] === 'Z') return undefined;
    return `${fields[19]}_${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8')}`;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
}

function startFromPs(pid: number): string | undefined {
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  const { stdout } = spawnSync('/bin/ps', ['-o', 'stat=,lstart=', '-p', String(pid)], { encoding: 'utf8', env });
  return /^\s*[^Z\s]\S*\s+(.+)/.exec(stdout ?? '')?.[1];
}
