import { createServer } from 'node:net';
import { CatenaError } from '#contracts';
import type { Invocation } from '../invocation.js';

const USUAL_PORT = 4700;

/** CATENA_PORT, else the usual port; undefined, for any free one, where the usual one is taken. */
export async function devPort(cli: Invocation): Promise<number | undefined> {
  const named = cli.host.env.CATENA_PORT;
  if (!named) {
    if (await isFree(USUAL_PORT)) return USUAL_PORT;
    cli.say(`Port ${USUAL_PORT} is taken, so a free one is used.`);
    return undefined;
  }
  if (!/^\d+$/.test(named) || Number(named) > 65_535) {
    throw new CatenaError('invalid_request', `CATENA_PORT must be a number up to 65535, not "${named}".`);
  }
  if (await isFree(Number(named))) return Number(named) || undefined;
  throw new CatenaError('conflict', `Port ${named} is taken. Set CATENA_PORT to another, or unset it.`);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
