import { Module } from '@nestjs/common';
import { ArchiveModule } from '#archive';
import { Projects } from './apply.js';

@Module({ imports: [ArchiveModule], providers: [Projects], exports: [ArchiveModule, Projects] })
export class ProjectsModule {}
