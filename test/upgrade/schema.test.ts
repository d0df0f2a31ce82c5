import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { adoptIfRestored, Database, migrate } from '#database';
import { type LocalServers, startServers } from '#local-stack';
import { catena, root } from '../support/catena.js';
import { dump, writesDumps } from './dumps.js';

const SCHEMA = join(root, 'libs/database/schema.sql');

let stateDir: string;
let servers: LocalServers;
let database: Database;

beforeAll(async () => {
  stateDir = await mkdtemp(join(tmpdir(), 'catena-test-'));
  servers = await startServers({ stateDir, say: () => {} });
  database = new Database(servers.databaseUrl);
  // As nodes that start together do.
  await Promise.all([1, 2, 3].map(() => migrate(database)));
});

afterAll(async () => {
  database.close();
  await servers.stop();
  await rm(stateDir, { recursive: true, force: true });
});

test('schema.sql is what the migrations make', async () => {
  const schema = await dump(servers.databaseUrl, '--schema-only');
  if (writesDumps) await writeFile(SCHEMA, schema);
  expect(await readFile(SCHEMA, 'utf8'), 'Run `npm run dumps` after changing a migration').toBe(schema);
});

test.each(['worker', 'orchestrator'])('the %s refuses a newer schema, and says what to do', async (role) => {
  const { number } = await database.one(
    'insert into catena.migration select max(number) + 1 from catena.migration returning number',
  );
  onTestFinished(async () => {
    await database.query('delete from catena.migration where number = $1', [number]);
  });
  const env = { DATABASE_URL: servers.databaseUrl, REDIS_URL: servers.redisUrl, CATENA_STATE_DIR: stateDir };
  const { status, stderr } = await catena([role], env);
  expect(status).toBe(1);
  expect(stderr).toContain(`to schema ${number}, and this one knows only up to ${number - 1}. Upgrade this node`);
  expect(stderr.trim().split('\n')).toHaveLength(1);
  expect(await database.query('select from catena.node')).toEqual([]);
});

test('only a restore counts as one, and only for the first node to start', async () => {
  let adoptions = 0;
  const startNodes = () => Promise.all([1, 2, 3].map(() => adoptIfRestored(database, () => adoptions++)));
  await database.query('vacuum (full, freeze) catena.origin');
  await startNodes();
  expect(adoptions).toBe(0);
  // A restore into the same server, and one into another whose transaction happens to have the same number.
  for (const change of ['server = server', 'server = 1, written_in = default']) {
    await database.query(`update catena.origin set ${change}`);
    await startNodes();
  }
  expect(adoptions).toBe(2);
});
