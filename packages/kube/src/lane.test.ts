import { afterEach, expect, it, vi } from 'vitest';
import { Lane } from './lane.ts';

afterEach(() => vi.useRealTimers());

it('runs one call at a time, with rests, while the lane that it yields to is busy, and widens again afterwards', async () => {
  vi.useFakeTimers();
  const first = new Lane(2);
  const second = new Lane(3, [first]);
  const occupy = (lane: Lane, count: number) => {
    const running: (() => void)[] = [];
    for (let call = 0; call < count; call++)
      void lane.run(() => new Promise<void>((end) => running.push(end)), undefined);
    return running;
  };
  const [ahead, behind] = [occupy(first, 2), occupy(second, 6)];
  const runningAfter = async (ms: number) => (await vi.advanceTimersByTimeAsync(ms)) && behind.length;
  expect(await runningAfter(0)).toBe(1);
  behind.shift()?.();
  expect([await runningAfter(199), await runningAfter(1)]).toEqual([0, 1]);
  for (const end of ahead) end();
  await runningAfter(0);
  behind.shift()?.();
  expect(await runningAfter(0)).toBe(3);
});
