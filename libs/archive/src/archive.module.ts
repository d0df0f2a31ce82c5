import { Module } from '@nestjs/common';
import { ArchiveJobs } from './archive-jobs.js';
import { ArchiveSchedules } from './archive-schedules.js';
import { ArchiveViews } from './archive-views.js';
import { Migrations } from './migrations.js';

const providers = [ArchiveJobs, ArchiveSchedules, ArchiveViews, Migrations];

@Module({ providers, exports: providers })
export class ArchiveModule {}
