import { describe, expect, test } from 'vitest';
import { checkEnding, checkEntries, checkOrder, compareResults, countEntries, type Results } from './invariants.js';

describe('results', () => {
  const rows = { read: 4, inserted: 3, updated: 0, unchanged: 0, skipped: 0, rejected: 1 };
  const undisturbed: Results = { records: { t: ['a', 'a', 'b'] }, counts: { i: rows }, unloaded: ['i line 5'] };
  const compare = (change: Partial<Results>) => compareResults(undisturbed, { ...undisturbed, ...change });

  test('the order of records does not matter', () => {
    expect(compare({ records: { t: ['b', 'a', 'a'] } })).toEqual([]);
  });

  test('a second copy of a record does, even where the total is right', () => {
    expect(compare({ records: { t: ['a', 'b', 'b'] } })).toEqual([
      'records of t: 1 too many, such as b',
      'records of t: 1 missing, such as a',
    ]);
  });

  test('a missing table is found', () => {
    expect(compare({ records: {} })).toEqual(['records of t: 3 missing, such as a']);
  });

  test('a row counted under another outcome is found', () => {
    expect(compare({ counts: { i: { ...rows, inserted: 2, unchanged: 1 } } })).toEqual([
      expect.stringMatching(/^counts of i: .*"unchanged":1.*, not .*"unchanged":0/),
    ]);
  });

  test('the same number of rejects on other lines is found', () => {
    expect(compare({ unloaded: ['i line 4'] })).toHaveLength(2);
  });
});

test.each([
  ['entered once', 1, 0, 0, 0, true],
  ['never entered', 0, 0, 0, 0, false],
  ['entered again on request', 2, 1, 1, 0, true],
  ['entered again with no request', 2, 1, 0, 0, false],
  ['entered again though never abandoned', 2, 0, 1, 0, false],
  ['entered as often as onAbandon allows', 4, 3, 0, 3, true],
  ['entered more often than onAbandon allows', 5, 4, 0, 3, false],
])('a user-thread script %s', (_, entries, abandonedAttempts, resumes, reruns, passes) => {
  expect(checkEntries([{ import: 'i', entries, abandonedAttempts, reruns }], resumes)).toHaveLength(passes ? 0 : 1);
});

test('a later call counts as an entry only when it is made again', () => {
  expect([[], ['script', 'rest'], ['script', 'rest', 'rest']].map(countEntries)).toEqual([0, 1, 2]);
});

describe('order', () => {
  const check = (second: number | null, child: number | null) =>
    checkOrder([
      { import: 'a', after: [], firstClaimedAt: 1, completedAt: 10 },
      { import: 'b', after: [], firstClaimedAt: 1, completedAt: second },
      { import: 'c', after: ['a', 'b'], firstClaimedAt: child, completedAt: null },
    ]);

  test('a child may start after all its parents, or not at all', () => {
    expect(check(20, 21)).toEqual([]);
    expect(check(null, null)).toEqual([]);
  });

  test('it may not start between them, or while one has no callback', () => {
    expect(check(20, 15)).toEqual(['c started before the callback of b']);
    expect(check(null, 21)).toEqual(['c started before the callback of b']);
  });
});

describe('endings', () => {
  test('a run may stall visibly, then succeed', () => {
    expect(checkEnding({ state: 'succeeded', stallGauges: [1, 1], finalGauge: 0 })).toEqual([]);
  });

  test.each(['running', 'stalled', 'failed'] as const)('it may not be left %s', (state) => {
    expect(checkEnding({ state, stallGauges: [], finalGauge: 0 })).toEqual([`it was left in the state ${state}`]);
  });

  test('the gauge must rise with a stall and fall after it', () => {
    expect(checkEnding({ state: 'succeeded', stallGauges: [0, undefined], finalGauge: 1 })).toHaveLength(3);
  });
});
