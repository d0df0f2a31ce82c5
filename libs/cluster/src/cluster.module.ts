import { setTimeout as sleep } from 'node:timers/promises';
import { BullModule } from '@nestjs/bullmq';
import { type DynamicModule, Module } from '@nestjs/common';
import { ConnectionLost, Database, migrate, sqlState } from '#database';
import { createLog, Log, PropertyValues, RunLogWriter } from '#telemetry';
import { AttemptRunner, TaskHandlers } from './attempt-runner.js';
import { Delivery, redisOptions } from './delivery.js';
import { LiveProperties } from './live-properties.js';
import { Loops } from './loops.js';
import { NodeLease } from './node-lease.js';
import { NodeSettings } from './node-settings.js';
import { Tasks } from './tasks.js';
import { Versions } from './versions.js';

/** What every node has, whatever its role. */
@Module({})
export class ClusterModule {
  static async connect(settings: NodeSettings): Promise<DynamicModule> {
    const log = createLog(settings.name, settings.logLevel);
    const database = new Database(settings.databaseUrl);
    const cluster = await onceUp(log, async () => {
      await migrate(database);
      return database.one<{ id: string }>('select id from catena.cluster');
    });
    const properties = new PropertyValues();
    const providers = [
      { provide: NodeSettings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Database, useValue: database },
      { provide: PropertyValues, useValue: properties },
      { provide: RunLogWriter, useValue: new RunLogWriter(database, log, settings.name, properties) },
      AttemptRunner,
      Delivery,
      LiveProperties,
      Loops,
      NodeLease,
      TaskHandlers,
      Tasks,
      Versions,
    ];
    const imports = [BullModule.forRoot(redisOptions(settings.redisUrl, cluster.id))];
    return { module: ClusterModule, global: true, imports, providers, exports: providers };
  }
}

async function onceUp<Result>(log: Log, work: () => Promise<Result>): Promise<Result> {
  for (let tries = 0; ; tries++) {
    try {
      return await work();
    } catch (error) {
      // Waiting mends neither a wrong password nor a wrong database name.
      if (!(error instanceof ConnectionLost) || /^(28|3D)/.test(sqlState(error.cause) ?? '')) throw error;
      if (tries % 20 === 0) log.warn({ cause: error.message }, 'Waiting for PostgreSQL');
      await sleep(500);
    }
  }
}
