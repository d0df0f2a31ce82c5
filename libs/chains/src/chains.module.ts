import { Module } from '@nestjs/common';
import { ChainViews } from './chain-views.js';
import { CompletionCallbacks } from './completion-callbacks.js';
import { ImportSteps } from './import-steps.js';
import { RunControl } from './run-control.js';
import { RunReader } from './run-reader.js';
import { RunViews } from './run-views.js';
import { Runs } from './runs.js';
import { Schedules } from './schedules.js';
import { StallWatch } from './stall-watch.js';
import { RunUndo } from './undo-run.js';
import { WakeImports } from './wake-imports.js';

const providers = [
  ChainViews,
  CompletionCallbacks,
  ImportSteps,
  RunControl,
  RunReader,
  Runs,
  RunUndo,
  RunViews,
  Schedules,
  StallWatch,
  WakeImports,
];

@Module({ providers, exports: providers })
export class ChainsModule {}
