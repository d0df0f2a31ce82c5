import { expect, test } from 'vitest';
import { messageOf } from './errors.js';

test('a connection that every address refused is described by each refusal', () => {
  const refusals = [new Error('connect ECONNREFUSED ::1:6379'), new Error('connect ECONNREFUSED 127.0.0.1:6379')];
  expect(messageOf(new AggregateError(refusals))).toBe(
    'connect ECONNREFUSED ::1:6379; connect ECONNREFUSED 127.0.0.1:6379',
  );
});
