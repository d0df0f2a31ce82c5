import { describe, expect, test } from 'vitest';
import { checkDeferred, type Deferred, type RoundEvent } from './event-invariants.js';

const event = (label: string, change: Partial<RoundEvent> = {}): RoundEvent => ({
  id: '7',
  label,
  state: 'processed',
  error: null,
  sequence: null,
  entries: null,
  reprocessed: 0,
  ...change,
});
const check = (change: Partial<Deferred>) =>
  checkDeferred({ events: [event('a')], promised: ['a', 'b'], kept: ['b', 'a'], openWaits: 0, ...change });

test('promised effects may come in any order', () => {
  expect(check({})).toEqual([]);
});

test('a lost effect is found, and so is a doubled one that hides it from a count', () => {
  expect(check({ kept: ['a', 'a'] })).toEqual([
    'promised effects: 1 too many, such as a',
    'promised effects: 1 missing, such as b',
  ]);
});

test('an effect of a script that never committed is found', () => {
  expect(check({ promised: ['a'] })).toEqual(['promised effects: 1 too many, such as b']);
});

test.each(['ready', 'error', 'cancelled'] as const)('an event may not be left %s', (state) => {
  expect(check({ events: [event('a', { state })] })).toEqual([`event 7 was left in the state ${state}`]);
});

test('a run may not end while it has something to wait for', () => {
  expect(check({ openWaits: 2 })).toEqual(['2 of its calls and callbacks never came']);
});

test.each([
  ['entered once', 1, 0, true],
  ['never entered', 0, 0, false],
  ['entered again on request', 2, 1, true],
  ['entered again with no request', 2, 0, false],
  ['entered more often than was asked', 3, 1, false],
])('a user-thread action %s', (_, entries, reprocessed, passes) => {
  expect(check({ events: [event('a', { entries, reprocessed })] })).toHaveLength(passes ? 0 : 1);
});

describe('a sequential queue', () => {
  const checkTurns = (kept: string[], first: Partial<RoundEvent> = {}) => {
    const events = [event('t 1', { sequence: 'q', ...first }), event('other'), event('t 10', { sequence: 'q' })];
    return check({ events, promised: kept, kept });
  };

  test('keeps its order, whatever other queues do', () => {
    expect(checkTurns(['t 1 first', 't 1', 't 10', 'other'])).toEqual([]);
  });

  test('lets no event overtake another, nor start before it has finished', () => {
    expect(checkTurns(['t 10', 't 1'])).toEqual(['t 10 overtook t 1 on the queue q']);
    expect(checkTurns(['t 1 first', 't 10', 't 1'])).toEqual(['t 10 overtook t 1 on the queue q']);
  });

  test('does not wait for an event that had to be reprocessed', () => {
    expect(checkTurns(['t 10', 't 1'], { reprocessed: 1 })).toEqual([]);
  });
});
