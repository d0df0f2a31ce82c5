import { promisify } from 'node:util';
import express, { type Request, type Response } from 'express';
import { CatenaError } from '#contracts';

export const DEFAULT_MAX_BYTES = 100 << 10;

function tooLarge(maxBytes: number): CatenaError {
  const limit = maxBytes < 1 << 20 ? `${maxBytes >> 10} kB` : `${maxBytes / (1 << 20)} MB`;
  return new CatenaError('too_large', `The request's body is over this route's limit of ${limit}.`);
}

export function refuseDeclaredExcess(request: Request, maxBytes: number): void {
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes);
}

/** Whatever type it claims, since `curl -d` calls JSON a form, and a failed callback must not be read as an empty report. */
export async function readJson(request: Request, response: Response, maxBytes: number): Promise<unknown> {
  await promisify(express.json({ limit: maxBytes, type: () => true }))(request, response).catch((error: unknown) => {
    throw (error as { status?: number }).status === 413 ? tooLarge(maxBytes) : error;
  });
  return request.body;
}

/** Throws past the limit. The connection stays open, so that the refusal can be sent. */
export async function* readUpload(request: Request, maxBytes: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge(maxBytes);
      yield chunk;
    }
  } finally {
    request.resume();
  }
}
