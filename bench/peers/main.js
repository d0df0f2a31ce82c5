// One process of a job queue. It outlives a round, as Catena's workers do, so that later rounds find it warm.
import pg from 'pg';

const { driver, settings, databaseUrl, redisUrl } = JSON.parse(process.env.PEER);
const { connect } = await import(`./drivers/${driver}.js`);

let pool;
let stopWorking;
const steps = {
  queue: (jobs) => queue.fill(Array.from({ length: jobs }, (_, index) => ({ n: index + 1 }))),
  async work() {
    pool = new pg.Pool({ connectionString: databaseUrl, max: settings.connections });
    stopWorking = await queue.work(pool);
  },
  async stop() {
    await stopWorking();
    await pool.end();
  },
  clear: () => queue.clear(),
};
const queue = connect({ settings, databaseUrl, redisUrl });

// A step that throws ends the process, which fails the benchmark.
process.on('message', ({ step, argument }) => void steps[step](argument).then(() => process.send('done')));
process.on('disconnect', () => process.exit());
process.send('ready');
