import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent, writePrivateFile } from './files.js';
import { isRunning, ownIdentity } from './processes/process-identity.js';
import { prepareStateDir } from './state-dir.js';

export interface Address {
  url: string;
  token: string;
}

const addressFile = (stateDir: string) => join(stateDir, 'address.json');

/** Tells other commands where this process's cluster listens. Gives a function that takes the address back. */
export async function writeAddress(stateDir: string, { url, token }: Address): Promise<() => Promise<void>> {
  const file = addressFile(stateDir);
  const text = JSON.stringify({ url, token, writer: ownIdentity() });
  await prepareStateDir(stateDir);
  await writePrivateFile(file, text);
  return async () => {
    // A successor may have written its own by now.
    if ((await readIfPresent(file)) === text) await rm(file, { force: true });
  };
}

export async function readAddress(stateDir: string): Promise<Address | undefined> {
  try {
    const text = await readFile(addressFile(stateDir), 'utf8');
    const { url, token, writer } = JSON.parse(text) as Address & { writer: string };
    return isRunning(writer) ? { url, token } : undefined;
  } catch {
    // Absent, another user's, or cut short by a power failure: in each case there is nothing to connect to.
    return undefined;
  }
}
