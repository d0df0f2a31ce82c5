import { followArchiveJob } from '../../follow/follow-archive-job.js';
import type { Invocation } from '../../invocation.js';

export default function run(cli: Invocation, rule: string, { dryRun }: { dryRun?: boolean }): Promise<number> {
  return followArchiveJob(cli, rule, (api) => api.runArchive(rule, dryRun));
}
