import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intoLanes, timeScale } from './timeline-layout.js';

const spans = fc.array(
  fc.tuple(fc.nat(1e7), fc.nat(1e5)).map(([start, length]) => ({ start, end: start + length })),
  { minLength: 1 },
);

test('a night’s stall leaves the work most of the width', () => {
  const { place, cuts } = timeScale([
    { start: 0, end: 1_000 },
    { start: 30_000_000, end: 30_001_000 },
  ]);
  expect(cuts).toEqual([{ start: 1_000, end: 30_000_000 }]);
  expect(place(1_000)).toBeGreaterThan(0.4);
});

test('times keep their order and stay on the chart', () => {
  fc.assert(
    fc.property(spans, (all) => {
      const times = all.flatMap(({ start, end }) => [start, end]).sort((a, b) => a - b);
      const places = times.map(timeScale(all).place);
      expect(places).toEqual(places.toSorted((a, b) => a - b));
      expect(places.every((at) => at >= 0 && at <= 1)).toBe(true);
    }),
    { seed: 1 },
  );
});

test('every span gets a lane, and hides no other', () => {
  fc.assert(
    fc.property(spans, (all) => {
      const lanes = intoLanes(all);
      expect(new Set(lanes.flat())).toEqual(new Set(all));
      expect(lanes.every((lane) => lane.slice(1).every(({ start }, before) => lane[before]!.end <= start))).toBe(true);
    }),
    { seed: 1 },
  );
});
