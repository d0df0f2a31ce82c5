import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import type { Request, Response } from 'express';
import { lastValueFrom, type Observable, of } from 'rxjs';
import { type Caller, CatenaError, roles } from '#contracts';
import { AuditTrail } from '../access/audit-trail.js';
import { DEFAULT_MAX_BYTES, readJson, readUpload, refuseDeclaredExcess } from './read-body.js';
import { pathParameters, validated } from './requests.js';
import { type Call, type RouteSpec, specOf } from './route.js';

const someParameters = pathParameters.partial().strict();

/** Stands before every handler: the role first, only then the body, and then the audit trail. */
@Injectable()
export class Admission implements NestInterceptor {
  constructor(private readonly audit: AuditTrail) {}

  async intercept(context: ExecutionContext, next: CallHandler): Promise<Observable<unknown>> {
    const spec = specOf(context.getHandler())!;
    const request = context.switchToHttp().getRequest<Request>();
    const response = context.switchToHttp().getResponse<Response>();
    const caller: Caller = response.locals.caller;

    if (spec.role !== 'anyone' && roles.indexOf(caller.role) < roles.indexOf(spec.role)) {
      const refusal = `This needs the role ${spec.role}, and the token ${caller.name} has the role ${caller.role}.`;
      await this.audit.around(request, caller, {}, () => Promise.reject(new CatenaError('forbidden', refusal)));
    }
    const call = { ...(await readRequest(spec, request, response)), caller, request, response };
    response.locals.call = call;
    if (spec.role === 'anyone' || spec.method === 'GET') return next.handle();
    return of(await this.audit.around(request, caller, call.input, () => lastValueFrom(next.handle())));
  }
}

async function readRequest(
  { query, body, headers, maxBytes = DEFAULT_MAX_BYTES }: RouteSpec,
  request: Request,
  response: Response,
): Promise<Pick<Call, 'params' | 'input' | 'upload'>> {
  refuseDeclaredExcess(request, maxBytes);
  const params = validated(someParameters, { ...request.params }) as Call['params'];
  if (headers) validated(headers, request.headers);
  const input = body
    ? validated(body, await readJson(request, response, maxBytes))
    : query && validated(query, request.query);
  return { params, input, upload: readUpload(request, maxBytes) };
}
