/** The time of one decision. Asking it about a later time also books the next decision for then. */
export class Alarm {
  #wakeAtMs = Number.POSITIVE_INFINITY;

  constructor(readonly nowMs: number) {}

  get wakeAtMs(): number {
    return this.#wakeAtMs;
  }

  isBefore(ms: number): boolean {
    if (this.nowMs >= ms) return false;
    this.#wakeAtMs = Math.min(this.#wakeAtMs, ms);
    return true;
  }
}
