import PgBoss from 'pg-boss';
import { insert } from '../insert.js';

const NAME = 'hit';

export function connect({ settings: { workers, batchSize, transactionPerBatch, statementPerBatch }, databaseUrl }) {
  const start = () => new PgBoss({ connectionString: databaseUrl, supervise: false, schedule: false }).start();
  const handle = statementPerBatch ? inOneStatement : transactionPerBatch ? inOneTransaction : eachOnItsOwn;
  return {
    async fill(items) {
      const boss = await start();
      await boss.createQueue(NAME);
      await boss.insert(items.map((data) => ({ name: NAME, data })));
      await boss.stop({ graceful: false });
    },
    async work(pool) {
      const boss = await start();
      // A worker fetches once in each interval, even from a full queue, and this is the shortest allowed.
      const options = { batchSize, pollingIntervalSeconds: 0.5, priority: false };
      for (let worker = 0; worker < workers; worker++) await boss.work(NAME, options, (jobs) => handle(pool, jobs));
      return () => boss.stop();
    },
    async clear() {
      const boss = await start();
      await boss.clearStorage();
      await boss.stop({ graceful: false });
    },
  };
}

async function eachOnItsOwn(pool, jobs) {
  await Promise.all(jobs.map((job) => insert(pool, job.data)));
}

// pg-boss completes or fails a batch as a whole, so its inserts may as well share a commit.
async function inOneTransaction(pool, jobs) {
  const client = await pool.connect();
  try {
    await client.query('begin');
    for (const job of jobs) await insert(client, job.data);
    await client.query('commit');
    client.release();
  } catch (error) {
    client.release(error);
    throw error;
  }
}

async function inOneStatement(pool, jobs) {
  await pool.query('insert into hit (n) select unnest($1::int[])', [jobs.map(({ data }) => data.n)]);
}
