import { CatenaError, type ResumeRequest, type RunView } from '#contracts';
import { hasState, nothingHasRun, stateFolder } from '../cluster/connect.js';
import { rememberDataFolder, rememberedDataFolder } from '../cluster/data-folder.js';
import { findWorkingCluster, withWorkingCluster } from '../cluster/working-cluster.js';
import type { WorkConnection, WorkOptions } from '../cluster/working-cluster.js';
import { finishMigrations } from '../follow/finish-migrations.js';
import { followRun, leaveRun } from '../follow/follow-run.js';
import { isBusy } from '../follow/wait-for-run.js';
import type { Invocation } from '../invocation.js';
import { applyFirst, projectToApply } from '../project/load-project.js';

export default async function resume(
  cli: Invocation,
  id: string,
  options: WorkOptions & ResumeRequest,
): Promise<number> {
  const { from, skip, latest, allowAbsent } = options;
  const found = await findWorkingCluster(cli, options);
  if (!found && !(await hasState(cli))) throw new CatenaError('not_found', nothingHasRun(cli));
  const project = latest ? await projectToApply(cli, found) : undefined;
  const data = found ? undefined : (options.data ?? rememberedDataFolder(await stateFolder(cli), id));

  return withWorkingCluster(cli, found, data, async (connection) => {
    if (project) {
      await applyFirst(cli, connection.api, project);
      await finishMigrations(cli, connection);
    }
    const run = await resumeOrJoin(connection, id, { from, skip, latest, allowAbsent });
    if (options.data !== undefined) rememberDataFolder(await stateFolder(cli), run.id, options.data);
    return options.detach ? leaveRun(cli, connection, run) : followRun(cli, connection, run);
  });
}

/** A run that an interrupted command left going is taken up by the new stack's workers, and needs only watching. */
async function resumeOrJoin({ api, lasting }: WorkConnection, id: string, request: ResumeRequest): Promise<RunView> {
  try {
    return await api.resume(id, request);
  } catch (error) {
    const isPlain = Object.values(request).every((value) => value === undefined);
    if (lasting || !isPlain || !(error instanceof CatenaError) || error.code !== 'conflict') throw error;
    const run = await api.run(id);
    if (isBusy(run) || run.state === 'succeeded') return run;
    throw error;
  }
}
