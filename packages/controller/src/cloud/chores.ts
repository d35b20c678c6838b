import { setTimeout as sleep } from 'node:timers/promises';

const RETRY_MS = 2000;

/** Background calls for a loop that keeps asking until its snapshot shows the result. One runs for each key. */
export class Chores {
  readonly #busy = new Set<string>();
  readonly #running = new Set<Promise<unknown>>();

  constructor(private readonly onError: (error: unknown) => void) {}

  start(key: string, work: () => Promise<unknown>): void {
    if (this.#busy.has(key)) return;
    this.#busy.add(key);
    const running = work();
    this.#running.add(running);
    void running
      .finally(() => this.#running.delete(running))
      .catch((error) => {
        this.onError(error);
        return sleep(RETRY_MS, undefined, { ref: false });
      })
      .then(() => this.#busy.delete(key));
  }

  async finished(): Promise<void> {
    await Promise.allSettled(this.#running);
  }
}
