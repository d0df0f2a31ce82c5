import { type ArchiveJobView, CatenaError } from '#contracts';
import type { ApiClient } from '../api/client.js';
import { findWorkingCluster, withWorkingCluster } from '../cluster/working-cluster.js';
import { ExitStatus, exitStatusOfError } from '../exit-status.js';
import type { Invocation } from '../invocation.js';
import { applyFirst, projectToApply } from '../project/load-project.js';
import { jobProgress, jobReport } from '../render/archive.js';
import { finishMigrations } from './finish-migrations.js';
import { poll } from './poll.js';

const isBusy = ({ state }: ArchiveJobView) => state === 'queued' || state === 'running';

/** Starts a job of the rule, waits for it, reports it, and gives the exit status. */
export async function followArchiveJob(
  cli: Invocation,
  rule: string,
  start: (api: ApiClient) => Promise<ArchiveJobView>,
): Promise<number> {
  const found = await findWorkingCluster(cli, {});
  const project = await projectToApply(cli, found);
  if (project && !project.bundle.archive.has(rule)) {
    const rules = [...project.bundle.archive.keys()].join(', ') || 'none';
    throw new CatenaError('not_found', `The project has no archive rule "${rule}". Its rules: ${rules}.`);
  }

  return withWorkingCluster(cli, found, undefined, async (connection) => {
    const { api, lasting, signal } = connection;
    if (project) await applyFirst(cli, api, project);
    // A rule cannot run while one of its fields is being converted.
    await finishMigrations(cli, connection);
    const started = await start(api);
    const job = await poll(cli, connection, started, {
      read: () => api.archiveJob(started.id),
      isBusy,
      progress: jobProgress,
    });
    cli.result(job, () => jobReport(job, cli));
    if (!isBusy(job)) return job.state === 'failed' || job.conflictCount > 0 ? ExitStatus.failed : ExitStatus.succeeded;
    cli.say(
      lasting
        ? `Stopped watching; the job goes on. To look: ${cli.command('archive')}`
        : 'Stopping the local stack; the job is unfinished. To go on, give the same command again.',
    );
    return exitStatusOfError(signal.reason);
  });
}
