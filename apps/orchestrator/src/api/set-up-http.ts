import type { NestExpressApplication } from '@nestjs/platform-express';
import helmet from 'helmet';
import { Log } from '#telemetry';
import { signIn } from './access/sign-in.js';
import { Tokens } from './access/tokens.js';
import { consoleFiles } from './console-files.js';
import { ErrorFilter } from './error.filter.js';
import { Admission } from './routing/admission.js';

const [self, none] = [["'self'"], ["'none'"]];

const securityHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: none,
      scriptSrc: self,
      styleSrc: self,
      imgSrc: [...self, 'data:'],
      fontSrc: self,
      connectSrc: self,
      baseUri: none,
      formAction: none,
      frameAncestors: none,
    },
  },
  xFrameOptions: { action: 'deny' },
  // That is for whatever ends TLS to decide.
  strictTransportSecurity: false,
});

/** What a request passes on its way to a route, in order. */
export function setUpHttp(app: NestExpressApplication): void {
  const log = app.get(Log);
  app.set('etag', false);
  app.use(securityHeaders);
  app.use(consoleFiles());
  app.use('/api', signIn(app.get(Tokens), log));
  app.useGlobalInterceptors(app.get(Admission));
  app.useGlobalFilters(new ErrorFilter(log));
}
