import { setFlagsFromString } from 'node:v8';

/**
 * V8 lets its heap grow to as much as four times the live data before it collects, which suits short-lived programs.
 * Nearly all of this heap is the cache, so that would be several times the memory for next to no time saved.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=20');
}
