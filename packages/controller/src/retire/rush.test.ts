import { describe, expect, it, vi } from 'vitest';
import { Rush } from './rush.ts';

function rushWith(outcome) {
  const clock = { nowMs: 1000 };
  const read = vi.fn(outcome);
  const rush = new Rush(read, () => clock.nowMs);
  return { clock, read, rush, join: (count) => Array.from({ length: count }, () => rush.join()).filter(Boolean) };
}

describe('Rush', () => {
  it('leaves nodes that come due a few at a time to themselves', () => {
    const { clock, join } = rushWith(async () => {});
    for (; clock.nowMs < 10_000; clock.nowMs += 1000) expect(join(8)).toEqual([]);
  });

  it('makes one read for all but the first few, which counts for 1.5 s from its start', async () => {
    const { clock, read, rush, join } = rushWith(async () => {});
    const waits = join(100);
    expect([waits.length, rush.isFresh]).toEqual([92, false]);
    clock.nowMs += 500;
    await Promise.all(waits);
    expect([read.mock.calls.length, rush.isFresh]).toEqual([1, true]);
    clock.nowMs += 1000;
    expect(rush.isFresh).toBe(false);
  });

  it('leaves every node to itself for a while after a read has failed', async () => {
    const { clock, rush, join } = rushWith(() => Promise.reject(new Error('no answer')));
    await Promise.all(join(100));
    expect([join(100), rush.isFresh]).toEqual([[], false]);
    clock.nowMs += 30_000;
    expect(join(100)).toHaveLength(92);
  });
});
