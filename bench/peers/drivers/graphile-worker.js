import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import { insert } from '../insert.js';

const NAME = 'hit';

// By default it logs a line for each job.
const logger = new Logger(() => (level, message) => {
  if (level === 'error') console.error(message);
});

export function connect({ settings: { concurrentJobs, localQueueSize, completeJobBatchDelay }, databaseUrl }) {
  const options = { connectionString: databaseUrl, logger };
  return {
    async fill(items) {
      const utils = await makeWorkerUtils(options);
      await utils.migrate();
      await utils.addJobs(items.map((payload) => ({ identifier: NAME, payload })));
      await utils.release();
    },
    async work(pool) {
      const runner = await run({
        ...options,
        noHandleSignals: true,
        crontab: '',
        taskList: { [NAME]: (payload) => insert(pool, payload) },
        preset: { worker: { concurrentJobs, localQueue: { size: localQueueSize }, completeJobBatchDelay } },
      });
      return () => runner.stop();
    },
    // It deletes each job as it completes.
    clear: async () => {},
  };
}
