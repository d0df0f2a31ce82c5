import { EventEmitter } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { runCommandLine } from '../src/run-command-line.js';

class Capture extends Writable {
  text = '';

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.text += chunk.toString();
    this.emit('text');
    done();
  }
}

/** Starts the command line in this process. Its promise gives the exit status and the output. */
export function catena(args: string[], env: NodeJS.ProcessEnv = {}, terminal?: { columns: number; rows: number }) {
  const stdout = Object.assign(new Capture(), terminal && { isTTY: true, ...terminal });
  const stderr = new Capture();
  const host = Object.assign(new EventEmitter(), { stdout, stderr, env });
  const ended = runCommandLine(args, host).then((status) => ({ status, stdout: stdout.text, stderr: stderr.text }));
  const sees = (text: string) =>
    new Promise<void>((resolve) => {
      const look = () => (stdout.text + stderr.text).includes(text) && resolve();
      stdout.on('text', look);
      stderr.on('text', look);
      look();
    });
  return Object.assign(ended, { sees, interrupt: () => host.emit('SIGINT', 'SIGINT') });
}

export const DEFINITIONS = `
tables:
  thing: { key: [code], fields: { code: text } }
chains:
  nightly:
    imports:
      things: { source: { file: things.csv }, table: thing }
`;

/** A project's folder that lasts for one test. */
export function project(definitions = DEFINITIONS): string {
  const folder = mkdtempSync(join(tmpdir(), 'catena-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, 'catena.yaml'), definitions);
  return folder;
}
