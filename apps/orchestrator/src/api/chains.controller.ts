import { Body, Controller, HttpCode, Param, Post } from '@nestjs/common';
import { z } from 'zod';
import { ChainViews, RunControl, RunViews, Schedules } from '#chains';
import { API_PREFIX, type ChainStatus, type RunView, type StartRequest } from '#contracts';
import { name, valid } from './requests.js';

@Controller(`${API_PREFIX}/chains/:chain`)
export class ChainsController {
  constructor(
    private readonly control: RunControl,
    private readonly runs: RunViews,
    private readonly chains: ChainViews,
    private readonly schedules: Schedules,
  ) {}

  @Post('runs')
  async start(
    @Param('chain', valid(name)) chain: string,
    @Body(valid(z.strictObject({ only: name.optional() }))) { only }: StartRequest,
  ): Promise<RunView> {
    return this.runs.show(await this.control.start(chain, only));
  }

  @Post('pause')
  @HttpCode(200)
  pause(@Param('chain', valid(name)) chain: string): Promise<ChainStatus> {
    return this.setPaused(chain, true);
  }

  @Post('unpause')
  @HttpCode(200)
  unpause(@Param('chain', valid(name)) chain: string): Promise<ChainStatus> {
    return this.setPaused(chain, false);
  }

  private async setPaused(chain: string, paused: boolean): Promise<ChainStatus> {
    await this.schedules.setPaused(chain, paused);
    return (await this.chains.read(chain))[0]!;
  }
}
