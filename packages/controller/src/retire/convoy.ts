import { type NodeDisruptionStatus, toMs } from '@lastcall/api';

const LEAST_IN_FLIGHT = 20;
const INTERVAL_MS = 5000;
/** Time for every member to store its status. */
const BOARDING_MS = 400;
const MARGIN_MS = 5000;

export interface Departure {
  /** Until then the disruption stays where it is, so a cancel or a hold still stops it. */
  readonly commitAtMs: number;
  readonly callAtMs: number;
}

/**
 * Gathers the terminations of a large retirement into a call every few seconds. EC2 limits the rate of calls for the
 * whole account, and nodes finish one by one.
 */
export class Convoy {
  #commitAtMs = Number.NEGATIVE_INFINITY;

  /** Undefined means at once: few nodes are in flight, the deadline is near, or a group is asked for each member anyway. */
  join(status: NodeDisruptionStatus, inFlight: number, nowMs: number): Departure | undefined {
    if (inFlight < LEAST_IN_FLIGHT || status.group) return undefined;
    if (nowMs > this.#commitAtMs) this.#commitAtMs = Math.max(nowMs, this.#commitAtMs + INTERVAL_MS);
    const commitAtMs = this.#commitAtMs;
    return hasTime(status, commitAtMs) ? { commitAtMs, callAtMs: commitAtMs + BOARDING_MS } : undefined;
  }
}

export function hasTime({ schedule }: NodeDisruptionStatus, untilMs: number): boolean {
  return untilMs + MARGIN_MS < (toMs(schedule?.workloadsBy) ?? Number.POSITIVE_INFINITY);
}
