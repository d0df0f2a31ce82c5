import { CatenaError, type UndoView } from '#contracts';
import { hasState, nothingHasRun } from '../cluster/connect.js';
import { findWorkingCluster, withWorkingCluster } from '../cluster/working-cluster.js';
import { ExitStatus, exitStatusOfError } from '../exit-status.js';
import { poll } from '../follow/poll.js';
import type { Invocation } from '../invocation.js';
import { undoProgress, undoReport } from '../render/undo.js';

const isBusy = ({ state }: UndoView) => state === 'queued' || state === 'running';

export default async function undo(cli: Invocation, id: string): Promise<number> {
  const found = await findWorkingCluster(cli, {});
  if (!found && !(await hasState(cli))) throw new CatenaError('not_found', nothingHasRun(cli));

  return withWorkingCluster(cli, found, undefined, async (connection) => {
    const { api, lasting, signal } = connection;
    const view = await poll(cli, connection, await api.undo(id), {
      read: () => api.undoProgress(id),
      isBusy,
      progress: undoProgress,
    });
    cli.result(view, () => undoReport(view, cli));
    if (!isBusy(view)) return view.state === 'failed' ? ExitStatus.failed : ExitStatus.succeeded;
    cli.say(
      lasting
        ? `Stopped watching; the undo goes on. To watch again: ${cli.command('undo', id)}`
        : `Stopping the local stack; the undo is unfinished. To go on: ${cli.command('undo', id)}`,
    );
    return exitStatusOfError(signal.reason);
  });
}
