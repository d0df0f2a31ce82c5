import { expect, it } from 'vitest';
import { catena } from '../../../test/catena.js';
import { mockApi } from '../../../test/mock-api.js';
import { eventView } from '../../../test/views.js';

const event = eventView();

it('queues an event with every option', async () => {
  const { env, received } = await mockApi({ 'POST /events': [event] });
  const line = 'events queue a.b --record region:3 --parm1 x --parm2 007 --queue q --delay 5m --idempotency-key k';
  const { stdout, stderr } = await catena([...line.split(' '), '--payload', '{"n":1}', '--json'], env);
  expect([JSON.parse(stdout), stderr]).toEqual([event, '']);
  expect(received.map(({ body }) => body)).toEqual([
    {
      name: 'a.b',
      record: { table: 'region', id: '3' },
      parm1: 'x',
      parm2: '007',
      payload: { n: 1 },
      queue: 'q',
      delay: '5m',
      idempotencyKey: 'k',
    },
  ]);
});

it.each([
  ['queue a --payload {n:1}', '--payload must be JSON'],
  ['queue a --record 3', 'TABLE:SYS_ID'],
  ['queue a --at 2030-01-01T00:00Z --delay 5m', 'cannot be used with'],
  ['--state odd', 'Allowed choices'],
  ['shwo 7', "unknown command 'events shwo'"],
])('refuses "events %s" without asking the cluster', async (line, message) => {
  const { env, received } = await mockApi({});
  const result = await catena(['events', ...line.split(' ')], env);
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(received).toEqual([]);
});

it.each(['events', 'events list'])('"%s" lists by name and state', async (line) => {
  const { env, received } = await mockApi({ 'GET /events': [{ items: [event], next: null }] });
  const { stdout } = await catena(`${line} --name a.b --state ready --limit 5`.split(' '), env);
  expect(stdout).toMatch(/7 +regions.checked +ready +events/);
  expect(received[0]?.query).toEqual({ name: 'a.b', state: 'ready', limit: '5' });
});

it.each([
  ['show', 'GET /events/7'],
  ['cancel', 'POST /events/7/cancel'],
  ['reprocess', 'POST /events/7/reprocess'],
])('%s prints the event', async (command, route) => {
  const { env } = await mockApi({ [route]: [event] });
  expect(JSON.parse((await catena(['events', command, '7', '--json'], env)).stdout)).toEqual(event);
  expect((await catena(['events', command, '7'], env)).stdout).toContain('regions.checked, event 7: ready');
});

it('shows a failure harmlessly, and how to try again', async () => {
  const failed = eventView({ state: 'error', parm1: '\x1b[2J', error: 'No\x1b[2J\nat scripts/a.ts:3' });
  const { env } = await mockApi({ 'GET /events/7': [failed], 'GET /events': [{ items: [failed], next: null }] });
  const { stdout } = await catena(['events', 'show', '7'], env);
  expect(stdout).toContain('at scripts/a.ts:3\n\nTo try again: catena events reprocess 7');
  expect(stdout + (await catena(['events'], env)).stdout).not.toContain('\x1b');
});
