import { spawn } from 'node:child_process';
import { once } from 'node:events';

export interface Finished {
  /** Wall time, from the start of the process to its end. */
  seconds: number;
  stdout: string;
}

interface CommandOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  successes?: number[];
}

/** Catena and its peers are all timed here, in the same way. */
export async function runCommand(program: string, args: string[], options: CommandOptions = {}): Promise<Finished> {
  const { cwd, env, successes = [0] } = options;
  const start = performance.now();
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  let [stdout, stderr] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
  const [code, signal] = await once(child, 'close');
  const seconds = (performance.now() - start) / 1000;
  if (successes.includes(code)) return { seconds, stdout };
  throw new Error(`${[program, ...args].join(' ')} ended with ${code ?? signal}:\n${stdout}${stderr}`);
}

/** The first line of `--version`, or undefined where the program is not installed. */
export async function versionOf(program: string): Promise<string | undefined> {
  try {
    return (await runCommand(program, ['--version'])).stdout.split('\n')[0];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
