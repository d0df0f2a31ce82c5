import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { API_PREFIX, type ErrorReply } from '#contracts';

/** A JSON body, or a function that answers by itself. */
type Reply = object | ((response: ServerResponse) => unknown);

export interface Received {
  route: string;
  query: Record<string, string>;
  body: unknown;
}

export const refusal =
  (code: ErrorReply['error']['code'], message: string = code) =>
  (response: ServerResponse) =>
    response.writeHead(code === 'internal' ? 500 : 400).end(JSON.stringify({ error: { code, message } }));

export const hangUp = (response: ServerResponse) => response.destroy();

/** An API that lasts for one test. Each route, such as `GET /status`, gives its replies in turn and repeats the last. */
export async function mockApi(routes: Record<string, Reply[]>) {
  const token = 'secret';
  const received: Received[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const { pathname, searchParams } = new URL(request.url ?? '', 'http://mock');
      const route = `${request.method} ${pathname.replace(API_PREFIX, '')}`;
      received.push({ route, query: Object.fromEntries(searchParams), body: body ? JSON.parse(body) : undefined });
      if (request.headers.authorization !== `Bearer ${token}`) return refusal('unauthorized')(response);
      const replies = routes[route] ?? [refusal('not_found')];
      const reply = replies.length > 1 ? replies.shift() : replies[0];
      return typeof reply === 'function' ? reply(response) : response.end(JSON.stringify(reply));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, token, received, close, env: { CATENA_URL: url, CATENA_TOKEN: token } };
}
