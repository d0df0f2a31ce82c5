import { expect, test } from 'vitest';
import { HighestMark, lookBack } from './marks.js';

test.each([
  [['9', '10', '', 'soon'], '10'],
  [['9007199254740993', '9007199254740992'], '9007199254740993'],
  [['2024-01-01T09:00:00+02:00', '2024-01-01 08:00:00+00', '2024-01-01'], '2024-01-01 08:00:00+00'],
  [['2024-01-01T08:00:00.000002Z', '2024-01-01T08:00:00.000001Z', '9999-12-31'], '2024-01-01T08:00:00.000002Z'],
])('the highest of %j is %s', (values, expected) => {
  const highest = new HighestMark(undefined);
  for (const value of values) highest.see(value);
  expect(highest.mark).toBe(expected);
});

test.each([
  ['2024-01-01T00:00:00.5+02:00', '2023-12-31T23:59:59.5+02:00'],
  ['2024-01-01 08:00', '2024-01-01 07:59'],
  ['2024-03-01', '2024-02-29'],
  ['1700000000000', '1699999999000'],
  ['42', '41'],
  ['0', '0'],
])('a second before %s is %s', (mark, expected) => expect(lookBack(mark, 1_000)).toBe(expected));
