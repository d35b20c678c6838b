import { toTime } from '@lastcall/api';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Convoy } from './convoy.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

/** When each may call, of nodes that join at these times. */
async function departures(joins, convoy = new Convoy()) {
  const times = [];
  for (const [atMs, status = {}] of joins) {
    await vi.advanceTimersByTimeAsync(atMs - Date.now());
    times.push(convoy.join(status, atMs).then(() => Date.now()));
  }
  await vi.runAllTimersAsync();
  return Promise.all(times);
}

describe('Convoy', () => {
  it('lets the first node go at once, and gathers those that follow', async () => {
    const joins = [1000, 1100, 5900, 6001, 60_000].map((atMs) => [atMs]);
    expect(await departures(joins)).toEqual([1000, 6000, 6000, 11_000, 60_000]);
  });

  it.each([
    ['its deadline is near', { schedule: { workloadsBy: toTime(9000) } }],
    ['its group terminates it', { group: { name: 'general' } }],
  ])('holds no node back when %s', async (_, status) => {
    expect(await departures([[1000], [1100, status]])).toEqual([1000, 1100]);
  });

  it('lets all go early when told to', async () => {
    const convoy = new Convoy();
    setTimeout(() => convoy.depart(), 2000);
    expect(await departures([[1000], [1100]], convoy)).toEqual([1000, 2000]);
  });
});
