import { abortedError } from './errors.ts';

const restMs = 200;

/** Admits a bounded number of calls at a time, first come first served. */
export class Lane {
  readonly #waiting = new Set<(admitted: boolean) => void>();
  readonly #concurrency: number;
  readonly #yieldsTo: readonly Lane[];
  #running = 0;
  readonly #breaks = new Map<'pause' | 'rest', NodeJS.Timeout>();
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
      if (this.#yields()) this.#takeBreak('rest', restMs);
      this.#admit();
    }
  }

  /** Admits nothing new for a while. A pause under way is not extended. */
  pause(durationMs: number): void {
    this.#takeBreak('pause', durationMs);
  }

  close(): void {
    this.#closed = true;
    for (const timer of this.#breaks.values()) clearTimeout(timer);
    for (const release of this.#waiting) release(false);
  }

  #takeBreak(kind: 'pause' | 'rest', durationMs: number): void {
    if (this.#closed || this.#breaks.has(kind)) return;
    const resume = (): void => {
      this.#breaks.delete(kind);
      this.#admit();
    };
    this.#breaks.set(kind, setTimeout(resume, durationMs));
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
    return this.#breaks.size === 0 && this.#running < (this.#yields() ? 1 : this.#concurrency);
  }

  #admit(): void {
    for (const release of this.#waiting) {
      if (!this.#hasRoom()) return;
      this.#running++;
      release(true);
    }
  }
}
