import { expect, it, vi } from 'vitest';
import { CatenaError } from '#contracts';
import { rideOut } from './ride-out.js';

const outage = () => ({ say: vi.fn<() => void>(), signal: new AbortController().signal, reconnect: async () => {} });

it('gives up when its patience ends', async () => {
  const read = () => Promise.reject(new CatenaError('unavailable', 'away'));
  await expect(rideOut(read, outage(), { limitMs: 0, retryMs: 0 })).rejects.toThrow('away');
});

it('does not repeat a refusal', async () => {
  const read = vi.fn<() => Promise<never>>().mockRejectedValue(new CatenaError('not_found', 'gone'));
  await expect(rideOut(read, outage())).rejects.toThrow('gone');
  expect(read).toHaveBeenCalledOnce();
});
