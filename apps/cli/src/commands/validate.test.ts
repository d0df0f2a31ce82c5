import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { catena } from '../../test/catena.js';

it.each([
  ['inventory', ['inventory']],
  ['airports', ['aviation']],
  ['waiting', ['split', 'poll']],
  ['stall-webhook', ['shipping']],
])('accepts examples/%s', async (name, chains) => {
  const folder = fileURLToPath(new URL(`../../../../examples/${name}`, import.meta.url));
  const { stdout } = await catena(['validate', '--json', '--project', folder]);
  expect(JSON.parse(stdout)).toMatchObject({ valid: true, chains });
});
