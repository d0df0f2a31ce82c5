import { Injectable } from '@nestjs/common';
import { Schedules, StallWatch } from '#chains';
import { Loops, NodeSettings, Recovery, Redelivery } from '#cluster';
import { Database } from '#database';
import { foldTallies } from '#telemetry';

/** Replicas need no leader: each of these is safe to run twice. */
@Injectable()
export class Maintenance {
  constructor(
    private readonly loops: Loops,
    private readonly recovery: Recovery,
    private readonly redelivery: Redelivery,
    private readonly stalls: StallWatch,
    private readonly schedules: Schedules,
    private readonly database: Database,
    private readonly settings: NodeSettings,
  ) {}

  start(): void {
    this.loops.every('recovery', 200, () => this.recovery.recoverDeadNodes());
    this.loops.every('redelivery', 400, () => this.redelivery.redeliverLostTasks());
    this.loops.every('stalls', 500, () => this.stalls.watch());
    this.loops.every('tallies', 60_000, () => foldTallies(this.database));
    if (this.settings.schedules) this.loops.every('schedules', 250, () => this.schedules.startDueRuns());
  }
}
