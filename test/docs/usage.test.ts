import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import type { Command, CommanderError } from 'commander';
import { expect, test } from 'vitest';
import { defineProgram } from '../../apps/cli/src/program.js';
import { argumentsOf, pages, proseOf, read, shellLinesOf } from './pages.js';

/** The real parser, with commands that do nothing. */
function parser() {
  const host = Object.assign(new EventEmitter(), { stdout: new PassThrough(), stderr: new PassThrough(), env: {} });
  return defineProgram(host, async () => {});
}

async function faultsOf(lines: string[], tolerated: string[] = []) {
  const commands = lines.map(argumentsOf).filter((args) => args !== undefined);
  expect(commands.length).toBeGreaterThan(40);
  const faults: string[] = [];
  for (const args of commands) {
    await parser()
      .parseAsync(args, { from: 'user' })
      .catch(({ code, exitCode, message }: CommanderError) => {
        if (exitCode !== 0 && !tolerated.includes(code)) faults.push(`catena ${args.join(' ')}: ${message}`);
      });
  }
  return faults;
}

const spansOf = (page: string) => [...proseOf(page).matchAll(/`([^`]+)`/g)].map(([, span]) => span!);

test('the command line accepts every command of a shell block', async () => {
  expect(await faultsOf(pages.flatMap(shellLinesOf))).toEqual([]);
});

test('it accepts every command that the text names, which may leave its arguments out', async () => {
  expect(await faultsOf(pages.flatMap(spansOf), ['commander.missingArgument', 'commander.help'])).toEqual([]);
});

const withDescendants = (command: Command): Command[] => [command, ...command.commands.flatMap(withDescendants)];
const pathOf = (command: Command): string[] => (command.parent ? [...pathOf(command.parent), command.name()] : []);

test('docs/cli.md names every command', () => {
  const spans = spansOf('docs/cli.md');
  const commands = withDescendants(parser()).map((command) => pathOf(command).join(' '));
  expect(commands.filter((name) => name && !spans.some((span) => `${span} `.startsWith(`${name} `)))).toEqual([]);
});

test('docs/cli.md names every option, and no other', () => {
  const options = withDescendants(parser()).flatMap((command) => command.options.map(({ long }) => long));
  expect(new Set(read('docs/cli.md').match(/--[a-z][\w-]*/g))).toEqual(new Set(options));
});

test('every `npm run` names a script', () => {
  const named = pages.flatMap((page) => read(page).match(/(?<=npm run )[a-z][\w:-]*/g) ?? []);
  expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining([...new Set(named)]));
});
