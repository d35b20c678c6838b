import { abortedError } from './errors.ts';

/** Admits a bounded number of calls at a time, first come first served. */
export class Lane {
  readonly #waiting = new Set<(admitted: boolean) => void>();
  #free: number;
  #pause: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(concurrency: number) {
    this.#free = concurrency;
  }

  async run<T>(call: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    if (this.#closed || signal?.aborted) throw abortedError();
    if (this.#free > 0 && this.#pause === undefined) this.#free--;
    else await this.#turn(signal);
    try {
      return await call();
    } finally {
      this.#free++;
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

  #admit(): void {
    for (const release of this.#waiting) {
      if (this.#free === 0 || this.#pause !== undefined) return;
      this.#free--;
      release(true);
    }
  }
}
