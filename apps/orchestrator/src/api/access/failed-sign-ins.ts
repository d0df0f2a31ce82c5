export const MAX_FAILURES = 20;
const WINDOW_MS = 60_000;
const MAX_ADDRESSES = 10_000;

/** Wrong tokens by address, counted afresh each minute. */
export class FailedSignIns {
  private readonly counts = new Map<string, number>();
  private windowEnd = 0;

  /** Counts one more. Past the limit, gives the seconds until the count starts again. */
  add(address: string, now: number): { count: number; retryAfter: number | undefined } {
    if (now >= this.windowEnd) {
      this.counts.clear();
      this.windowEnd = now + WINDOW_MS;
    }
    // Further addresses share one count, so that many of them can neither fill the memory nor escape the limit.
    const key = this.counts.has(address) || this.counts.size < MAX_ADDRESSES ? address : 'others';
    const count = (this.counts.get(key) ?? 0) + 1;
    this.counts.set(key, count);
    return { count, retryAfter: count > MAX_FAILURES ? Math.ceil((this.windowEnd - now) / 1000) : undefined };
  }
}
