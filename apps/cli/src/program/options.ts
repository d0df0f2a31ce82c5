import { InvalidArgumentError } from 'commander';
import type { Invocation } from '../invocation.js';

/** Makes a command's handler. Its code is loaded only when it is run, to keep start-up short. */
export type Action = <Args extends unknown[]>(
  load: () => Promise<{ default: (cli: Invocation, ...args: Args) => Promise<number | void> }>,
) => (...args: Args) => Promise<void>;

export const wholeNumber = (least: number) => (text: string) => {
  if (!/^\d{1,9}$/.test(text) || Number(text) < least) {
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  }
  return Number(text);
};

export const headerText = (text: string) => {
  if (!/^[!-~]{1,200}$/.test(text)) throw new InvalidArgumentError('Give 1 to 200 ASCII characters, with no space.');
  return text;
};

export const importFiles = (text: string, earlier: Map<string, string> | undefined) => {
  const [, name, path] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (name === undefined || path === undefined)
    throw new InvalidArgumentError('Give IMPORT=PATH, as in people=staff.csv.');
  if (earlier?.has(name)) throw new InvalidArgumentError(`The import ${name} has a file already.`);
  return new Map(earlier).set(name, path);
};

export const DATA_HELP =
  "the local stack's data folder (default: CATENA_DATA_DIR, the project's data/, or the project)";
