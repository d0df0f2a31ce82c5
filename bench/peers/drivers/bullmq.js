import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { insert } from '../insert.js';

const NAME = 'hit';
const CHUNK = 5000;

export function connect({ settings: { concurrency, enableAutoPipelining }, redisUrl }) {
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null, enableAutoPipelining });
  const options = { connection, prefix: 'peer' };
  const queue = new Queue(NAME, options);
  return {
    async fill(items) {
      const jobs = items.map((data) => ({ name: NAME, data, opts: { removeOnComplete: true } }));
      for (let start = 0; start < jobs.length; start += CHUNK) await queue.addBulk(jobs.slice(start, start + CHUNK));
    },
    work(pool) {
      const worker = new Worker(NAME, (job) => insert(pool, job.data), { ...options, concurrency });
      return () => worker.close();
    },
    clear: () => queue.obliterate({ force: true }),
  };
}
