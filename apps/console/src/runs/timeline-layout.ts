export interface Span {
  start: number;
  end: number;
}

/** An idle stretch gets at most this share of the busy time, so that a night's stall does not squeeze the work out. */
const IDLE_SHARE = 0.15;

/** Places times between 0 and 1, and names the idle stretches that were drawn shorter than they were. */
export function timeScale(spans: Span[]): { place: (time: number) => number; cuts: Span[] } & Span {
  const sorted = spans.toSorted((a, b) => a.start - b.start);
  const start = sorted[0]!.start;
  const idle: Span[] = [];
  let end = start;
  for (const span of sorted) {
    if (span.start > end) idle.push({ start: end, end: span.start });
    end = Math.max(end, span.end);
  }
  const busy = end - start - idle.reduce((sum, gap) => sum + gap.end - gap.start, 0);
  const longest = Math.max(1, busy * IDLE_SHARE);
  const cuts = idle.filter((gap) => gap.end - gap.start > longest);
  const drawn = (time: number) =>
    cuts.reduce((at, cut) => {
      const length = cut.end - cut.start;
      return at - (Math.min(length, Math.max(0, time - cut.start)) / length) * (length - longest);
    }, time - start);
  const total = drawn(end) || 1;
  return { start, end, cuts, place: (time) => drawn(time) / total };
}

/** Spreads spans over as few lanes as keep them from overlapping. */
export function intoLanes<Item extends Span>(items: Item[]): Item[][] {
  const lanes: Item[][] = [];
  for (const item of items.toSorted((a, b) => a.start - b.start)) {
    const free = lanes.find((lane) => lane.at(-1)!.end <= item.start);
    if (free) free.push(item);
    else lanes.push([item]);
  }
  return lanes;
}
