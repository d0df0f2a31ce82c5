import type { TestCluster } from '../support/cluster.js';
import { until } from '../support/until.js';

export function previewsAndUndoOn(cluster: TestCluster) {
  return {
    /** In `csv`, ` / ` separates lines. */
    dryRun: async (name: string, csv: string) => {
      await cluster.write({ [`${name}.csv`]: csv.replaceAll(' / ', '\n') });
      return cluster.settled((await cluster.api.start(name, { dryRun: true })).id);
    },
    undo: async (id: string) => {
      await cluster.api.undo(id);
      const { state, message, imports } = await until(async () => {
        const view = await cluster.api.undoProgress(id);
        return view.state !== 'queued' && view.state !== 'running' && view;
      });
      if (state !== 'succeeded') throw new Error(`The undo failed: ${message}`);
      return imports;
    },
  };
}
