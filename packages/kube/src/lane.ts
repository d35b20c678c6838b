import { abortedError } from './errors.ts';

const restMs = 200;

/** Admits a bounded number of calls at a time, first come first served. */
export class Lane {
  readonly #waiting = new Set<(admitted: boolean) => void>();
  readonly #concurrency: number;
  readonly #yieldsTo: readonly Lane[];
  #running = 0;
  #pause: NodeJS.Timeout | undefined;
  #closed = false;

  /** While a lane that it yields to is more than half full, it runs one call at a time, and rests after each. */
  constructor(concurrency: number, yieldsTo: readonly Lane[] = []) {
    this.#concurrency = concurrency;
    this.#yieldsTo = yieldsTo;
  }

  async run<T>(call: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    if (this.#closed || signal?.aborted) throw abortedError();
    if (this.#waiting.size === 0 && this.#hasRoom()) this.#running++;
    else await this.#turn(signal);
    try {
      return await call();
    } finally {
      this.#running--;
      if (this.#yields()) this.pause(restMs);
      this.#admit();
    }
  }

  /** Admits nothing new for a while. A pause under way is not extended. */
  pause(durationMs: number): void {
    if (this.#closed) return;
    this.#pause ??= setTimeout(() => {
      this.#pause = undefined;
      this.#admit();
    }, durationMs);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#pause);
    for (const release of this.#waiting) release(false);
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const release = (admitted: boolean): void => {
        this.#waiting.delete(release);
        signal?.removeEventListener('abort', giveUp);
        if (admitted) resolve();
        else reject(abortedError());
      };
      const giveUp = (): void => release(false);
      signal?.addEventListener('abort', giveUp);
      this.#waiting.add(release);
    });
  }

  #yields(): boolean {
    return this.#yieldsTo.some((lane) => 2 * lane.#running > lane.#concurrency);
  }

  #hasRoom(): boolean {
    return this.#pause === undefined && this.#running < (this.#yields() ? 1 : this.#concurrency);
  }

  #admit(): void {
    for (const release of this.#waiting) {
      if (!this.#hasRoom()) return;
      this.#running++;
      release(true);
    }
  }
}
