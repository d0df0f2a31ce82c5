import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { RequestHandler } from 'express';
import { NodeSettings } from '#cluster';
import { CatenaError } from '#contracts';
import { Database } from '#database';

const OPEN_PATHS = /^\/(healthz|readyz|callbacks\/\w+)$/;

const hash = (token: string): Buffer => createHash('sha256').update(token).digest();

@Injectable()
export class Tokens {
  constructor(
    private readonly database: Database,
    private readonly settings: NodeSettings,
  ) {}

  /** Only its hash is stored, so that every replica without a token of its own accepts it. */
  async generate(): Promise<string> {
    const token = randomBytes(32).toString('base64url');
    await this.database.query('insert into catena.token (hash) values ($1)', [hash(token)]);
    return token;
  }

  readonly guard: RequestHandler = async (request, _response, next) => {
    const token = /^Bearer (.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (OPEN_PATHS.test(request.path) || (token !== undefined && (await this.accepts(token)))) return next();
    throw new CatenaError('unauthorized', "The token is missing or wrong. Set CATENA_TOKEN to the orchestrator's.");
  };

  private async accepts(token: string): Promise<boolean> {
    if (this.settings.token !== undefined) return timingSafeEqual(hash(token), hash(this.settings.token));
    return (await this.database.query('select from catena.token where hash = $1', [hash(token)])).length > 0;
  }
}
