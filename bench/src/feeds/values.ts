import type { ValueType } from './feed.js';
import type { RowRandom } from './random.js';

const WORDS = ['rack', 'spare', 'leased', 'lab', 'edge', 'core', 'büro', 'desk', 'loan', 'café', 'test', 'field'];
const DAYS = Array.from({ length: 3650 }, (_, day) => new Date(Date.UTC(2015, 0, 1 + day)).toISOString().slice(0, 10));

const twoDigits = (value: number): string => String(value).padStart(2, '0');

export const randomValue: Record<ValueType, (random: RowRandom) => string> = {
  text: (random) => `${random.pick(WORDS)}-${random.below(10_000)}`,
  integer: (random) => String(random.below(100_000)),
  decimal: (random) => `${random.below(10_000)}.${twoDigits(random.below(100))}`,
  boolean: (random) => random.pick(['true', 'false']),
  date: (random) => random.pick(DAYS),
  timestamp: (random) => `${random.pick(DAYS)}T${[24, 60, 60].map((n) => twoDigits(random.below(n))).join(':')}Z`,
};
