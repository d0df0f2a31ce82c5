import type { ServerResponse } from 'node:http';
import { expect, it } from 'vitest';
import { mockApi } from '../../test/mock-api.js';
import { ApiClient } from './client.js';

const page = (length: number, next: string | null) => ({ items: Array.from({ length }, () => ({})), next });

it('follows pages up to the limit', async () => {
  const api = await mockApi({ 'GET /runs': [page(1000, 'a'), page(200, 'b')] });
  expect(await new ApiClient(api).runs({ chain: 'x' }, 1200)).toHaveLength(1200);
  expect(api.received.map(({ query }) => query)).toEqual([
    { chain: 'x', limit: '1000' },
    { chain: 'x', limit: '200', cursor: 'a' },
  ]);
});

it('keeps a name to its part of the path', async () => {
  const api = await mockApi({ 'POST /chains/a%2Fb%3F/pause': [{ paused: true }] });
  expect(await new ApiClient(api).pause('a/b?')).toEqual({ paused: true });
});

it('names the variable to set when the token is refused', async () => {
  const { url } = await mockApi({});
  await expect(new ApiClient({ url, token: 'wrong' }).status()).rejects.toThrow(/refused the token. Set CATENA_TOKEN/);
});

it('names the address that it cannot reach', async () => {
  const api = await mockApi({});
  api.close();
  await expect(new ApiClient(api).status()).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining(api.url),
  });
});

it.each<[string, (response: ServerResponse) => unknown]>([
  ['a reply that is cut off', (response) => response.write('{"ver', () => response.destroy())],
  ["a proxy's error page", (response) => response.writeHead(502).end('<html>')],
])('takes %s for an outage', async (_, reply) => {
  const api = await mockApi({ 'GET /status': [reply] });
  await expect(new ApiClient(api).status()).rejects.toMatchObject({ code: 'unavailable' });
});

it('says so when something else answers', async () => {
  const api = await mockApi({ 'GET /status': [(response) => response.end('<html>')] });
  await expect(new ApiClient(api).status()).rejects.toThrow('Check CATENA_URL');
});
