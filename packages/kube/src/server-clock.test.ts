import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { ServerClock } from './server-clock.ts';

beforeEach(() => vi.useFakeTimers({ now: 1_800_000_000_123 }));
afterEach(() => vi.useRealTimers());

/** A server 2 ms away in each direction. */
async function syncedTo({ skewMs, rate = 0 }) {
  const originMs = Date.now() - performance.now();
  const server = { skewMs, probes: 0, nowMs: () => originMs + performance.now() * (1 + rate) + server.skewMs };
  const travel = () => new Promise((resolve) => setTimeout(resolve, 2));
  const clock = new ServerClock(async () => {
    server.probes++;
    const sentAtMs = performance.now();
    await travel();
    const date = new Date(server.nowMs()).toUTCString();
    await travel();
    clock.observe(date, sentAtMs, performance.now());
  }, new AbortController().signal);
  await Promise.all([clock.sync(), vi.advanceTimersByTimeAsync(4)]);
  const lagMs = () => server.nowMs() - clock.nowMs();
  const runNeverAhead = async (durationMs, stepMs) => {
    for (let ms = 0; ms < durationMs; ms += stepMs) {
      await vi.advanceTimersByTimeAsync(stepMs);
      expect(lagMs()).toBeGreaterThanOrEqual(0);
    }
  };
  return { server, clock, lagMs, runNeverAhead };
}

describe('ServerClock', () => {
  it.each([-3_600_000, -777, -300, -11, 0, 9, 450, 876, 86_400_321])(
    'is never ahead of a server %d ms off the local clock, and comes within 25 ms',
    async (skewMs) => {
      const { clock, lagMs, runNeverAhead } = await syncedTo({ skewMs });
      await runNeverAhead(6_000, 50);
      expect(lagMs()).toBeLessThanOrEqual(25);
      expect(Number.isInteger(clock.nowMs())).toBe(true);
    },
  );

  it('confirms a correct local clock within a second, by two probes', async () => {
    const { server, lagMs } = await syncedTo({ skewMs: 0 });
    await vi.advanceTimersByTimeAsync(1_020);
    expect(lagMs()).toBeLessThanOrEqual(10);
    await vi.advanceTimersByTimeAsync(20_000);
    expect(server.probes).toBe(3);
  });

  it('ignores a step of the local clock', async () => {
    const { clock } = await syncedTo({ skewMs: 0 });
    const beforeMs = clock.nowMs();
    vi.setSystemTime(Date.now() + 3_600_000);
    expect(clock.nowMs()).toBe(beforeMs);
  });

  it.each([-8e-5, 8e-5])('follows a drift of %d for an hour with a few probes a minute', async (rate) => {
    const { server, lagMs, runNeverAhead } = await syncedTo({ skewMs: 5_000, rate });
    await runNeverAhead(3_600_000, 5_000);
    expect(lagMs()).toBeLessThan(40);
    expect(server.probes).toBeLessThan(60 * 12);
  });

  it.each([-60_000, -200, 200, 60_000])('recovers, unprompted, when the server steps by %d ms', async (stepMs) => {
    const { server, lagMs, runNeverAhead } = await syncedTo({ skewMs: 0 });
    await vi.advanceTimersByTimeAsync(5_000);
    server.skewMs += stepMs;
    await vi.advanceTimersByTimeAsync(32_000);
    await runNeverAhead(6_000, 100);
    expect(lagMs()).toBeLessThanOrEqual(25);
  });

  it('refuses to sync with a server that does not tell the time', async () => {
    await expect(new ServerClock(async () => {}, new AbortController().signal).sync()).rejects.toThrow(
      'no Date header',
    );
  });
});
