/** Terminations are urgent. Reads that a disruption waits for are normal, and the inventory's are background. */
const PRIORITIES = ['urgent', 'normal', 'background'] as const;
export type Priority = (typeof PRIORITIES)[number];

const MAX_IN_FLIGHT = 16;
/** A call that takes longer gives its place up, so that hanging calls cannot starve the others. */
const PLACE_HELD_MS = 500;
const FIRST_GAP_MS = 50;
const MAX_GAP_MS = 2000;
const GAP_KEPT_PER_SUCCESS = 0.9;
/** A wide gap has few successes to narrow it, so it also halves with each such time in which nothing was throttled. */
const GAP_HALF_LIFE_MS = 1000;

export type Done = (throttled: boolean) => void;

/** The calls of one action and priority, which start at least `gapMs` apart. */
class Lane {
  constructor(readonly rank: number) {}

  readonly waiting: ((done: Done) => void)[] = [];
  inFlight = 0;
  gapMs = 0;
  nextAtMs = 0;
  widenedAtMs = Number.NEGATIVE_INFINITY;
  narrowedAtMs = 0;
  timer: NodeJS.Timeout | undefined;
}

/**
 * Spaces out the calls to one service once it throttles. The account's other users share its limits, so the rate is
 * found by trial. EC2 limits each action apart, so a throttled call slows only its own, and all of a lower priority.
 */
export class Pacer {
  readonly #lanes = new Map<string, Lane>();

  /** Resolves when the call may start, with the function that reports its end. */
  admit(action: string, priority: Priority): Promise<Done> {
    const key = `${action} ${priority}`;
    const lane = this.#lanes.get(key) ?? new Lane(PRIORITIES.indexOf(priority));
    this.#lanes.set(key, lane);
    return new Promise((resolve) => {
      lane.waiting.push(resolve);
      this.#advance(lane);
    });
  }

  #advance(lane: Lane): void {
    clearTimeout(lane.timer);
    while (lane.waiting.length > 0 && lane.inFlight < MAX_IN_FLIGHT) {
      const nowMs = performance.now();
      if (nowMs < lane.nextAtMs) {
        lane.timer = setTimeout(() => this.#advance(lane), Math.ceil(lane.nextAtMs - nowMs));
        return;
      }
      lane.nextAtMs = nowMs + lane.gapMs;
      lane.waiting.shift()?.(this.#occupy(lane, nowMs));
    }
  }

  #occupy(lane: Lane, startedMs: number): Done {
    let held = true;
    const vacate = (): void => {
      if (held) lane.inFlight--;
      held = false;
      this.#advance(lane);
    };
    lane.inFlight++;
    const timer = setTimeout(vacate, PLACE_HELD_MS).unref();
    return (throttled) => {
      clearTimeout(timer);
      if (throttled) this.#slowDown(lane, startedMs);
      else this.#speedUp(lane);
      vacate();
    };
  }

  #speedUp(lane: Lane): void {
    const nowMs = performance.now();
    const calmMs = nowMs - Math.max(lane.widenedAtMs, lane.narrowedAtMs);
    const kept = Math.min(GAP_KEPT_PER_SUCCESS, 0.5 ** (calmMs / GAP_HALF_LIFE_MS));
    lane.gapMs = lane.gapMs < 1 ? 0 : lane.gapMs * kept;
    lane.narrowedAtMs = nowMs;
  }

  #slowDown(throttled: Lane, startedMs: number): void {
    const nowMs = performance.now();
    for (const lane of this.#lanes.values()) {
      if (lane !== throttled && lane.rank <= throttled.rank) continue;
      // Calls that were already under way say nothing about the new rate.
      if (startedMs < lane.widenedAtMs) continue;
      lane.gapMs = Math.min(MAX_GAP_MS, Math.max(FIRST_GAP_MS, lane.gapMs * 2));
      lane.widenedAtMs = nowMs;
      lane.nextAtMs = nowMs + lane.gapMs;
    }
  }

  /** Lets every waiting call go at once, to find that the service is closed. */
  release(): void {
    for (const lane of this.#lanes.values()) {
      clearTimeout(lane.timer);
      for (const start of lane.waiting.splice(0)) start(() => {});
    }
  }
}
