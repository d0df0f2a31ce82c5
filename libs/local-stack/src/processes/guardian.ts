import { spawn } from 'node:child_process';

// Waits for a line, which releases it. The pipe's end without a line means that the owner died, however it died.
// It then sends each signal to the ward's process group in turn, five seconds apart, until the group is gone.
const SCRIPT = `
read -r _ && exit
group=$1; shift
for signal; do
  kill -s "$signal" -- "-$group" || exit
  [ "$signal" = KILL ] && exit
  kill -s CONT -- "-$group"
  tenths=50
  while [ $((tenths -= 1)) -ge 0 ]; do kill -s 0 -- "-$group" || exit; sleep 0.1; done
done`;

/**
 * Starts a shell that ends the process group `group` if this process dies. It has a session of its own, so neither
 * Ctrl-C nor a kill of our process group reaches it. The function returned dismisses it.
 */
export function startGuardian(group: number, signals: NodeJS.Signals[]): () => Promise<void> {
  const names = signals.map((signal) => signal.slice('SIG'.length));
  const guardian = spawn('/bin/sh', ['-c', SCRIPT, 'catena-guardian', String(group), ...names], {
    detached: true,
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const gone = new Promise<void>((resolve) => guardian.once('exit', () => resolve()).once('error', () => resolve()));
  // A guardian that someone has killed needs no dismissal.
  guardian.stdin.on('error', () => {});
  return () => {
    guardian.stdin.end('\n');
    return gone;
  };
}
