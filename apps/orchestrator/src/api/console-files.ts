import { fileURLToPath } from 'node:url';
import express, { type RequestHandler } from 'express';
import { CatenaError } from '#contracts';

const root = fileURLToPath(new URL('../../../console/public', import.meta.url));
const NOT_THE_CONSOLE = /^\/(api|callbacks|healthz|readyz)(\/|$)/i;

/** Serves the console's files, and its page at every other path, where the page itself shows the right view. */
export function consoleFiles(folder = root): RequestHandler {
  const files = express.static(folder, { index: false, redirect: false });
  // Their names hold a hash of their content.
  const assets = express.static(folder, { index: false, redirect: false, immutable: true, maxAge: '1y' });
  return (request, response, next) => {
    if (NOT_THE_CONSOLE.test(request.path) || !['GET', 'HEAD'].includes(request.method)) return next();
    if (request.path.startsWith('/assets/')) return assets(request, response, next);
    files(request, response, () =>
      response.sendFile('index.html', { root: folder }, (error) => {
        if (error && !response.headersSent) next(new CatenaError('not_found', 'The console has not been built.'));
      }),
    );
  };
}
