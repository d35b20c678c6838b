import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Work } from '@lastcall/core';

/** How long choosing may hold the event loop before deadlines and watches get a turn. */
const SLICE_MS = 10;

/** Runs the work to its end in slices, and says how much of the event loop's time it took. */
export async function inSlices<Result>(work: Work<Result>): Promise<{ result: Result; costMs: number }> {
  let costMs = 0;
  for (;;) {
    const beganMs = performance.now();
    let step = work.next();
    while (!step.done && performance.now() - beganMs < SLICE_MS) step = work.next();
    costMs += performance.now() - beganMs;
    if (step.done) return { result: step.value, costMs };
    await nextTurn();
  }
}
