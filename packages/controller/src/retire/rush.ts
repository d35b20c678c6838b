import { SECOND_MS } from '@lastcall/api';

/** This many nodes in a second can each make a read and a write of their own without making the next late. */
const MOST_ALONE = 8;
const PATIENCE_MS = 2 * SECOND_MS;
/** A read shows the state at its start. One that was slow still has to be of some use. */
const FRESH = { afterStartMs: 1500, afterEndMs: 250 } as const;
const REST_AFTER_FAILURE_MS = 30 * SECOND_MS;

/** One read that shows, for all the nodes that come due together, that no cancel or hold has been missed. */
export class Rush {
  readonly #read: (signal: AbortSignal) => Promise<void>;
  readonly #nowMs: () => number;
  #aloneAtMs: number[] = [];
  #reading: Promise<void> | undefined;
  #freshUntilMs = 0;
  #restsUntilMs = 0;

  constructor(read: (signal: AbortSignal) => Promise<void>, nowMs: () => number) {
    this.#read = read;
    this.#nowMs = nowMs;
  }

  get isFresh(): boolean {
    return this.#nowMs() < this.#freshUntilMs;
  }

  /** Call it for a node that has come due. Undefined means that it is to look after itself. Never rejects. */
  join(): Promise<void> | undefined {
    if (this.#reading !== undefined) return this.#reading;
    const nowMs = this.#nowMs();
    if (nowMs < this.#restsUntilMs) return undefined;
    this.#aloneAtMs = this.#aloneAtMs.filter((atMs) => atMs > nowMs - SECOND_MS);
    if (this.#aloneAtMs.length < MOST_ALONE) return void this.#aloneAtMs.push(nowMs);
    this.#reading = this.#readOnce();
    return this.#reading;
  }

  async #readOnce(): Promise<void> {
    const startedAtMs = this.#nowMs();
    try {
      await this.#read(AbortSignal.timeout(PATIENCE_MS));
      this.#freshUntilMs = Math.max(startedAtMs + FRESH.afterStartMs, this.#nowMs() + FRESH.afterEndMs);
    } catch {
      this.#restsUntilMs = this.#nowMs() + REST_AFTER_FAILURE_MS;
    }
    this.#reading = undefined;
  }
}
