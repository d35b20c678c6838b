/** Terminations are urgent. Reads that a disruption waits for are normal, and the inventory's are background. */
export const PRIORITIES = ['urgent', 'normal', 'background'] as const;
export type Priority = (typeof PRIORITIES)[number];

const MAX_IN_FLIGHT = 16;
/** A call that takes longer gives its place up, so that hanging calls cannot starve the others. */
const PLACE_HELD_MS = 500;
const FIRST_GAP_MS = 50;
const MAX_GAP_MS = 2000;
const GAP_KEPT_PER_SUCCESS = 0.9;

export type Done = (throttled: boolean) => void;

/** Calls of one priority, which start at least `gapMs` apart. */
class Lane {
  readonly waiting: ((done: Done) => void)[] = [];
  inFlight = 0;
  gapMs = 0;
  nextAtMs = 0;
  widenedAtMs = Number.NEGATIVE_INFINITY;
  timer: NodeJS.Timeout | undefined;
}

/**
 * Spaces out the calls to one service once it throttles. The account's other users share its limits, so the rate is
 * found by trial. A throttled call slows its own priority and those below it, never one above.
 */
export class Pacer {
  readonly #lanes: Record<Priority, Lane> = { urgent: new Lane(), normal: new Lane(), background: new Lane() };

  /** Resolves when the call may start, with the function that reports its end. */
  admit(priority: Priority): Promise<Done> {
    return new Promise((resolve) => {
      this.#lanes[priority].waiting.push(resolve);
      this.#advance(priority);
    });
  }

  #advance(priority: Priority): void {
    const lane = this.#lanes[priority];
    clearTimeout(lane.timer);
    while (lane.waiting.length > 0 && lane.inFlight < MAX_IN_FLIGHT) {
      const nowMs = performance.now();
      if (nowMs < lane.nextAtMs) {
        lane.timer = setTimeout(() => this.#advance(priority), Math.ceil(lane.nextAtMs - nowMs));
        return;
      }
      lane.nextAtMs = nowMs + lane.gapMs;
      lane.waiting.shift()?.(this.#occupy(priority, nowMs));
    }
  }

  #occupy(priority: Priority, startedMs: number): Done {
    const lane = this.#lanes[priority];
    let held = true;
    const vacate = (): void => {
      if (held) lane.inFlight--;
      held = false;
      this.#advance(priority);
    };
    lane.inFlight++;
    const timer = setTimeout(vacate, PLACE_HELD_MS).unref();
    return (throttled) => {
      clearTimeout(timer);
      if (throttled) this.#slowDown(priority, startedMs);
      else lane.gapMs = lane.gapMs < 1 ? 0 : lane.gapMs * GAP_KEPT_PER_SUCCESS;
      vacate();
    };
  }

  #slowDown(from: Priority, startedMs: number): void {
    const nowMs = performance.now();
    for (const priority of PRIORITIES.slice(PRIORITIES.indexOf(from))) {
      const lane = this.#lanes[priority];
      // Calls that were already under way say nothing about the new rate.
      if (startedMs < lane.widenedAtMs) continue;
      lane.gapMs = Math.min(MAX_GAP_MS, Math.max(FIRST_GAP_MS, lane.gapMs * 2));
      lane.widenedAtMs = nowMs;
      lane.nextAtMs = nowMs + lane.gapMs;
    }
  }

  /** Lets every waiting call go at once, to find that the service is closed. */
  release(): void {
    for (const lane of Object.values(this.#lanes)) {
      clearTimeout(lane.timer);
      for (const start of lane.waiting.splice(0)) start(() => {});
    }
  }
}
