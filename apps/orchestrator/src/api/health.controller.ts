import { Controller, Get } from '@nestjs/common';
import { NodeLease } from '#cluster';
import { CatenaError } from '#contracts';

@Controller()
export class HealthController {
  constructor(private readonly lease: NodeLease) {}

  @Get('healthz')
  alive(): object {
    return { status: 'ok' };
  }

  /** Redis does not count: without it work waits, and operators need the API more than ever. */
  @Get('readyz')
  ready(): object {
    if (!this.lease.identity) throw new CatenaError('unavailable', 'The orchestrator has no connection to PostgreSQL.');
    return { status: 'ok' };
  }
}
