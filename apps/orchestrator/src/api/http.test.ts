import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Get } from '@nestjs/common';
import express, { type RequestHandler } from 'express';
import { expect, onTestFinished, test } from 'vitest';
import { messageOf } from '#contracts';
import { consoleFiles } from './console-files.js';
import { readUpload } from './routing/read-body.js';
import { routesOf } from './routing/route-table.js';

async function serve(handler: RequestHandler): Promise<string> {
  const server = express().use(handler).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('a route that names no role is refused', () => {
  class Careless {
    list(): void {}
  }
  Get('things')(Careless.prototype, 'list', Object.getOwnPropertyDescriptor(Careless.prototype, 'list')!);
  expect(() => routesOf(Careless)).toThrow('Careless.list names no role');
});

test("every path outside the API gives the console's page", async () => {
  const folder = await mkdtemp(join(tmpdir(), '.catena-console-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'index.html'), 'page');
  await writeFile(join(folder, 'main.js'), 'script');
  const url = await serve(consoleFiles(folder));
  const texts = ['/', '/chains/a.b', '/runs/1/logs', '/main.js'].map(async (path) => (await fetch(url + path)).text());
  expect(await Promise.all(texts)).toEqual(['page', 'page', 'page', 'script']);
  expect((await fetch(`${url}/api/v1/runs`)).status).toBe(404);
  expect((await fetch(`${url}/assets/of-an-older-build.js`)).status).toBe(404);
});

test('an upload of undeclared length is refused once it passes its limit', async () => {
  const url = await serve(async (request, response) => {
    response.send(await buffer(readUpload(request, 1024)).then(({ length }) => `${length} bytes`, messageOf));
  });
  const upload = async (bytes: number) =>
    (await fetch(url, { method: 'POST', body: new Blob([Buffer.alloc(bytes)]).stream(), duplex: 'half' })).text();
  expect(await upload(1024)).toBe('1024 bytes');
  expect(await upload(1025)).toContain('limit of 1 kB');
});
