import { type NodeDisruptionStatus, toMs } from '@lastcall/api';

const INTERVAL_MS = 5000;
const MARGIN_MS = 5000;

/**
 * Gathers the terminations of a large retirement into a call every few seconds. EC2 limits the rate of calls for the
 * whole account, and nodes finish one by one.
 */
export class Convoy {
  #departsAtMs = Number.NEGATIVE_INFINITY;
  #timer: NodeJS.Timeout | undefined;
  readonly #waiting: (() => void)[] = [];

  /** Resolves when the call may go: at once when the deadline is near, or a group is asked for each member anyway. */
  async join({ group, schedule }: NodeDisruptionStatus, nowMs: number): Promise<void> {
    const departsAtMs = this.#timer ? this.#departsAtMs : Math.max(nowMs, this.#departsAtMs + INTERVAL_MS);
    if (group || departsAtMs + MARGIN_MS >= (toMs(schedule?.workloadsBy) ?? Number.POSITIVE_INFINITY)) return;
    this.#departsAtMs = departsAtMs;
    this.#timer ??= setTimeout(() => this.depart(), departsAtMs - nowMs);
    await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  /** Lets all that wait go now. */
  depart(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const go of this.#waiting.splice(0)) go();
  }
}
