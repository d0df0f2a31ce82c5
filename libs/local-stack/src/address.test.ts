import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tempDir } from '../test/support.js';
import { readAddress, writeAddress } from './address.js';

it('keeps an address private, until its own writer removes it', async () => {
  const stateDir = join(tempDir(), '.catena');
  expect(await readAddress(stateDir)).toBeUndefined();

  const address = { url: 'http://127.0.0.1:4700', token: 'second' };
  const removeFirst = await writeAddress(stateDir, { ...address, token: 'first' });
  const removeSecond = await writeAddress(stateDir, address);
  await removeFirst();
  expect(await readAddress(stateDir)).toEqual(address);
  expect(statSync(join(stateDir, 'address.json')).mode & 0o777).toBe(0o600);

  await removeSecond();
  expect(await readAddress(stateDir)).toBeUndefined();
});
