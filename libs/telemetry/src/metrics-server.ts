import { once } from 'node:events';
import { createServer } from 'node:http';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { messageOf } from '#contracts';
import type { Scrape } from './scrape.js';

/** Serves the process's own metrics, and whatever `collect` adds at each scrape. */
export async function serveMetrics(host: string, port: number, collect: () => Promise<Scrape>): Promise<void> {
  const ofProcess = new Registry();
  collectDefaultMetrics({ register: ofProcess });
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    collect()
      .then(async ({ text }) => (await ofProcess.metrics()) + text)
      .then(
        (text) => response.writeHead(200, { 'content-type': ofProcess.contentType }).end(text),
        // A failed scrape raises an alert; gauges that read 0 would hide a stall.
        (error: unknown) => response.writeHead(503, { 'content-type': 'text/plain' }).end(messageOf(error)),
      );
  });
  await once(server.listen(port, host), 'listening');
}
