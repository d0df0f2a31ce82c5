export interface JobQueue {
  name: string;
  /** Its npm package, and its file in bench/peers/drivers. */
  driver: string;
  processes: number;
  /** For each process. `connections` is the size of the pool that the jobs insert through. */
  settings: { connections: number } & Record<string, number | boolean>;
}

/** Each with the fastest settings found on two cores. */
export const JOB_QUEUES: JobQueue[] = [
  {
    name: 'BullMQ',
    driver: 'bullmq',
    processes: 1,
    settings: { connections: 20, concurrency: 100, enableAutoPipelining: false },
  },
  {
    name: 'graphile-worker',
    driver: 'graphile-worker',
    processes: 1,
    settings: { connections: 20, concurrentJobs: 100, localQueueSize: 2000, completeJobBatchDelay: 50 },
  },
  // Twice, since sharing a commit is faster but lets one failing job undo its whole batch.
  {
    name: 'pg-boss with a commit for each job',
    driver: 'pg-boss',
    processes: 1,
    settings: { connections: 20, workers: 4, batchSize: 2500, transactionPerBatch: false },
  },
  {
    name: 'pg-boss with a commit for each batch',
    driver: 'pg-boss',
    processes: 2,
    settings: { connections: 8, workers: 8, batchSize: 1000, transactionPerBatch: true },
  },
];

export const BATCH_JOB_QUEUE: JobQueue = {
  name: 'pg-boss with one insert for each batch',
  driver: 'pg-boss',
  processes: 2,
  settings: { connections: 8, workers: 4, batchSize: 5000, statementPerBatch: true },
};
