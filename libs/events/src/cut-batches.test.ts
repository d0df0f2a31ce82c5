import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutBatches, largestBatch } from './cut-batches.js';

const limits = fc.array(fc.option(fc.integer({ min: 1, max: 30 }), { freq: 2 }), { maxLength: 600, size: 'max' });
const rules = fc.record({
  thread: fc.constantFrom('scheduler' as const, 'user' as const),
  sequential: fc.boolean(),
  slots: fc.integer({ min: 1, max: 16 }),
});

test('batches keep the order, skip no event, and respect every limit', () => {
  const property = fc.property(limits, rules, fc.integer({ min: 1, max: 40 }), (maxBatches, queue, room) => {
    const events = maxBatches.map((maxBatch, id) => ({ id: String(id), maxBatch }));
    const batches = cutBatches(events, queue, room);
    const taken = batches.flat();
    expect(taken).toEqual(batches.length < room ? events : events.slice(0, taken.length));
    expect(batches.length).toBeLessThanOrEqual(room);
    for (const batch of batches) {
      expect(batch.length).toBeLessThanOrEqual(
        Math.min(largestBatch(queue), ...batch.map(({ maxBatch }) => maxBatch ?? Infinity)),
      );
    }
  });
  fc.assert(property, { seed: 1 });
});
