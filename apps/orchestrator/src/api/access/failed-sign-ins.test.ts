import { expect, test } from 'vitest';
import { FailedSignIns, MAX_FAILURES } from './failed-sign-ins.js';

test('an address is limited alone, and only until the minute is over', () => {
  const failures = new FailedSignIns();
  for (let i = 0; i < MAX_FAILURES; i++) expect(failures.add('a', 0).retryAfter).toBeUndefined();
  expect(failures.add('a', 15_000).retryAfter).toBe(45);
  expect(failures.add('b', 15_000).retryAfter).toBeUndefined();
  expect(failures.add('a', 60_000).retryAfter).toBeUndefined();
});
