import type { RestoreRequest } from '#contracts';
import { followArchiveJob } from '../../follow/follow-archive-job.js';
import type { Invocation } from '../../invocation.js';

export default function restore(cli: Invocation, rule: string, { where, record }: RestoreRequest): Promise<number> {
  return followArchiveJob(cli, rule, (api) => api.restore(rule, { where, record }));
}
