// Stands in for `catena orchestrator` and `catena worker`. It logs its environment and, to a shared file, its stop.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';

const { CATENA_NODE_NAME: name, CATENA_PORT, DATABASE_URL, STAND_IN_CRASH, STAND_IN_STOPS } = process.env;
const role = process.argv[2];

if (STAND_IN_CRASH && STAND_IN_CRASH === name) {
  console.error('the stand-in fell over');
  process.exit(7);
}

process.on('SIGTERM', () => {
  if (!STAND_IN_STOPS) process.exit(0);
  connect(Number(new URL(DATABASE_URL).port), '127.0.0.1', () => {
    appendFileSync(STAND_IN_STOPS, `${name} stopped while the database was up\n`);
    process.exit(0);
  });
});

const env = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => /^(CATENA|DATABASE|REDIS|STAND)/.test(key)),
);
console.log(JSON.stringify({ pid: process.pid, role, env }));

if (role === 'orchestrator') {
  // Never ready beside a crash, so that the crash always falls within the start.
  const server = createServer((_, response) => response.writeHead(STAND_IN_CRASH ? 503 : 200).end());
  server.listen(Number(CATENA_PORT), '127.0.0.1');
} else {
  setInterval(() => {}, 60_000);
}
