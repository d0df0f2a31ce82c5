import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { root } from '../support/catena.js';

export const pages = globSync(['*.md', 'docs/*.md', 'examples/*/README.md'], { cwd: root }).sort();

export const read = (path: string) => readFileSync(join(root, path), 'utf8');

const FENCE = /^ *```(\w*)\n(.*?)```/gms;

export const blocksOf = (page: string, language: string) =>
  [...read(page).matchAll(FENCE)].filter(([, name]) => name === language).map(([, , text]) => text!);

export const proseOf = (page: string) => read(page).replace(FENCE, '');

export const shellLinesOf = (page: string) => blocksOf(page, 'sh').flatMap((block) => block.split('\n'));

/** The arguments that a shell line gives `catena`, here or in a container. Undefined if it calls something else. */
export function argumentsOf(line: string): string[] | undefined {
  const [, rest] = /^ *(?:\w+=\S+ |docker compose exec \S+ )*catena (.*)/.exec(line) ?? [];
  if (rest === undefined) return undefined;
  const words: string[] = rest.match(/'[^']*'|"[^"]*"|\S+/g) ?? [];
  const end = words.findIndex((word) => /^[#|>&]/.test(word));
  return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/^(['"])(.*)\1$/, '$2'));
}
