import { toTime } from '@lastcall/api';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Convoy } from './convoy.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

describe('Convoy', () => {
  it('lets the first node go at once, and gathers those that follow', () => {
    const convoy = new Convoy();
    const times = [1000, 1100, 5900, 6001, 60_000].map((nowMs) => convoy.join({}, nowMs)?.commitAtMs);
    expect(times).toEqual([1000, 6000, 6000, 11_000, 60_000]);
  });

  it.each([
    ['its deadline is near', { schedule: { workloadsBy: toTime(9000) } }],
    ['its group terminates it', { group: { name: 'general' } }],
  ])('holds no node back when %s', (_, status) => {
    const convoy = new Convoy();
    convoy.join({}, 1000);
    expect(convoy.join(status, 1100)).toBeUndefined();
  });

  it.each([
    ['when the last member has committed', [0, 100, 900], [900, 900, 900]],
    ['without a member that is slow', [0, 100, 4000], [1500, 1500, 4000]],
  ])('calls %s', async (_, committedAtMs, calledAtMs) => {
    const convoy = new Convoy();
    const calls = [];
    for (const [index, departure] of committedAtMs.map(() => convoy.join({}, 0)).entries()) {
      await vi.advanceTimersByTimeAsync(committedAtMs[index] - Date.now());
      calls.push(departure.board().then(() => Date.now()));
    }
    expect(await Promise.all(calls)).toEqual(calledAtMs);
  });
});
