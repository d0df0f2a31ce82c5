import type { Invocation } from '../invocation.js';
import type { Connection } from './connect.js';

/** The console's address, unless it goes away with this command or another. */
export async function consoleUrl(cli: Invocation, { api, lasting }: Connection): Promise<string | undefined> {
  if (!lasting) return undefined;
  const { url } = api.address;
  return !cli.host.env.CATENA_URL && (await import('./local-cluster.js')).isCommandLong(cli, url) ? undefined : url;
}

/** Follows a result that people read with links to its views in the console. */
export async function printConsoleLinks(cli: Invocation, connection: Connection, ...paths: string[]): Promise<void> {
  const url = !cli.json && (await consoleUrl(cli, connection));
  if (url) cli.print(['', ...paths.map((path) => `${cli.style('dim', 'In the console:')} ${url}${encodeURI(path)}`)]);
}
