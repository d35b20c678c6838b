import { NEVER_MS, type NodeDisruptionStatus, toMs } from '@lastcall/api';

const INTERVAL_MS = 5000;
const LONGEST_BOARDING_MS = 1500;
const MARGIN_MS = 5000;

/** One shared call. Its members commit to their terminations together, and it goes when the last of them has. */
export class Departure {
  /** Until then a disruption stays where it is, so a cancel or a hold still stops it. */
  readonly commitAtMs: number;
  readonly #waiting: (() => void)[] = [];
  #members = 0;
  #timer: NodeJS.Timeout | undefined;
  #hasLeft = false;

  constructor(commitAtMs: number) {
    this.commitAtMs = commitAtMs;
  }

  /** Whether a disruption can wait for this call, and still be well ahead of its deadline. */
  suits({ schedule }: NodeDisruptionStatus): boolean {
    return this.commitAtMs + MARGIN_MS < (toMs(schedule?.workloadsBy) ?? NEVER_MS);
  }

  enrol(): void {
    this.#members++;
  }

  /** For a member that has committed. Resolves when the call may go. */
  async board(): Promise<void> {
    if (this.#hasLeft) return;
    const boarded = new Promise<void>((resolve) => this.#waiting.push(resolve));
    if (this.#waiting.length >= this.#members) this.#leave();
    else this.#timer ??= setTimeout(() => this.#leave(), LONGEST_BOARDING_MS);
    await boarded;
  }

  #leave(): void {
    this.#hasLeft = true;
    clearTimeout(this.#timer);
    for (const go of this.#waiting.splice(0)) go();
  }
}

/**
 * Gathers the terminations of a large retirement into a call every few seconds. EC2 limits the rate of calls for the
 * whole account, and nodes finish one by one.
 */
export class Convoy {
  #next = new Departure(Number.NEGATIVE_INFINITY);

  /** Undefined means at once: the deadline is near, or a group is asked for each member anyway. */
  join(status: NodeDisruptionStatus, nowMs: number): Departure | undefined {
    if (status.group) return undefined;
    if (nowMs > this.#next.commitAtMs) this.#next = new Departure(Math.max(nowMs, this.#next.commitAtMs + INTERVAL_MS));
    if (!this.#next.suits(status)) return undefined;
    this.#next.enrol();
    return this.#next;
  }
}
