import { BullModule } from '@nestjs/bullmq';
import { Module } from '@nestjs/common';
import { ChainsModule } from '#chains';
import { Recovery, Redelivery } from '#cluster';
import { CALLBACKS_QUEUE } from '#definitions';
import { EventControl, EventDispatch } from '#events';
import { Projects } from '#projects';
import { CallbacksController } from './api/callbacks.controller.js';
import { ChainsController } from './api/chains.controller.js';
import { ClusterController } from './api/cluster.controller.js';
import { EventsController } from './api/events.controller.js';
import { HealthController } from './api/health.controller.js';
import { RunsController } from './api/runs.controller.js';
import { Tokens } from './api/tokens.js';
import { CallbacksProcessor } from './callbacks.processor.js';
import { Maintenance } from './maintenance.js';
import { Metrics } from './metrics.js';

@Module({
  imports: [ChainsModule, BullModule.registerQueue({ name: CALLBACKS_QUEUE })],
  controllers: [
    CallbacksController,
    ChainsController,
    ClusterController,
    EventsController,
    HealthController,
    RunsController,
  ],
  providers: [
    CallbacksProcessor,
    EventControl,
    EventDispatch,
    Maintenance,
    Metrics,
    Projects,
    Recovery,
    Redelivery,
    Tokens,
  ],
})
export class OrchestratorModule {}
