import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isTransactionControl } from './transaction-control.js';

const padding = fc.array(fc.constantFrom(' ', '\n', '\t', '-- select /*\n', '/* select -- */', '/* /* */ select */'), {
  minLength: 1,
});

test.each([
  [
    true,
    [
      'COMMIT',
      'end work',
      'Rollback to x',
      'abort',
      'begin',
      'start transaction',
      'savepoint x',
      "prepare transaction 'x'",
    ],
  ],
  [
    false,
    [
      "select 'commit'",
      'prepare x as select 1',
      'set local work_mem = 1',
      'update ending set x = 1',
      'with commit as (select) select',
    ],
  ],
])('is %s whatever comments stand around the words', (expected, statements) => {
  const property = fc.property(
    fc.constantFrom(...statements),
    padding,
    fc.constantFrom('', ';'),
    (statement, pad, lead) => {
      expect(isTransactionControl(lead + ` ${statement}`.replaceAll(' ', pad.join('')))).toBe(expected);
    },
  );
  fc.assert(property, { seed: 1 });
});
