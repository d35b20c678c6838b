import { setImmediate as turn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Lane } from './lane.ts';

it('runs one call at a time while the lane that it yields to is busy, and widens again afterwards', async () => {
  const first = new Lane(2);
  const second = new Lane(3, [first]);
  const occupy = (lane: Lane, count: number) => {
    const running: (() => void)[] = [];
    for (let call = 0; call < count; call++)
      void lane.run(() => new Promise<void>((end) => running.push(end)), undefined);
    return running;
  };
  const [ahead, behind] = [occupy(first, 2), occupy(second, 5)];
  await turn();
  expect(behind).toHaveLength(1);
  for (const end of ahead) end();
  await turn();
  behind.shift()?.();
  await turn();
  expect(behind).toHaveLength(3);
});
