import { setTimeout as sleep } from 'node:timers/promises';
import type { Lane } from '@lastcall/kube';

const LONGEST_MS = 2000;

/**
 * A place in a lane for work that cannot wait in it, because its node must stay free to meet a deadline. A turn that is
 * not ended in time lets the next one begin.
 */
export class Turn {
  readonly #ended = new AbortController();
  hasCome = false;

  constructor(lane: Lane, onCome: () => void) {
    const { signal } = this.#ended;
    const hold = (): Promise<void> => {
      this.hasCome = true;
      onCome();
      return sleep(LONGEST_MS, undefined, { signal, ref: false });
    };
    lane.run(hold, signal).catch(() => undefined);
  }

  end(): void {
    this.#ended.abort();
  }
}
