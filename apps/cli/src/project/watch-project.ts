import { relative, sep } from 'node:path';
import { watch } from 'chokidar';
import { messageOf } from '#contracts';

const IGNORED_FOLDERS = new Set(['.catena', '.git', 'node_modules']);
const DEFINITION_OR_CODE = /\.(ya?ml|json|[cm]?[jt]sx?)$/i;
// An editor's save is often several events. Longer than the 50 ms in which chokidar drops further changes to a file.
const SETTLE_MS = 100;

export interface ProjectWatcher {
  /** Ends once a reaction in progress has. */
  close(): Promise<void>;
}

/** Reacts once at the start and then to each change, never twice at a time. `react` must not throw. */
export async function watchProject(
  projectDir: string,
  react: () => Promise<void>,
  say: (remark: string) => void,
): Promise<ProjectWatcher> {
  const watcher = watch(projectDir, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored: (path, stats) =>
      relative(projectDir, path)
        .split(sep)
        .some((part) => IGNORED_FOLDERS.has(part)) ||
      (stats?.isFile() === true && !DEFINITION_OR_CODE.test(path)),
  });
  watcher.on('error', (error) => say(`Some changes to the project may go unnoticed: ${messageOf(error)}`));
  await new Promise<void>((resolve) => watcher.once('ready', resolve));

  let reacting = react();
  let timer: NodeJS.Timeout | undefined;
  watcher.on('all', () => {
    clearTimeout(timer);
    timer = setTimeout(() => void (reacting = reacting.then(react)), SETTLE_MS);
  });
  await reacting;

  return {
    async close() {
      await watcher.close();
      clearTimeout(timer);
      await reacting;
    },
  };
}
