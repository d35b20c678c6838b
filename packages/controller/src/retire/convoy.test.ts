import { toTime } from '@lastcall/api';
import { describe, expect, it } from 'vitest';
import { Convoy } from './convoy.ts';

describe('Convoy', () => {
  it('lets the first node go at once, and gathers those that follow', () => {
    const convoy = new Convoy();
    const times = [1000, 1100, 5900, 6001, 60_000].map((nowMs) => convoy.join({}, 500, nowMs)?.commitAtMs);
    expect(times).toEqual([1000, 6000, 6000, 11_000, 60_000]);
  });

  it.each([
    ['few nodes are in flight', {}, 3],
    ['its deadline is near', { schedule: { workloadsBy: toTime(9000) } }, 500],
    ['its group terminates it', { group: { name: 'general' } }, 500],
  ])('holds no node back when %s', (_, status, inFlight) => {
    const convoy = new Convoy();
    convoy.join({}, 500, 1000);
    expect(convoy.join(status, inFlight, 1100)).toBeUndefined();
  });
});
