interface Item {
  readonly atMs: number;
  readonly serial: number;
  readonly run: () => void;
}

const isEarlier = (a: Item, b: Item): boolean => (a.atMs - b.atMs || a.serial - b.serial) < 0;

/** A virtual clock and what is to happen on it, in a binary heap. Things due at one time run in the order given. */
export class Agenda {
  readonly #heap: Item[] = [];
  #serial = 0;
  #nowMs: number;

  constructor(nowMs: number) {
    this.#nowMs = nowMs;
  }

  get nowMs(): number {
    return this.#nowMs;
  }

  /** Infinity means never. */
  at(atMs: number, run: () => void): void {
    if (atMs === Number.POSITIVE_INFINITY) return;
    const item = { atMs: Math.max(atMs, this.#nowMs), serial: this.#serial++, run };
    let index = this.#heap.length;
    while (index > 0) {
      const parent = this.#heap[(index - 1) >> 1] as Item;
      if (!isEarlier(item, parent)) break;
      this.#heap[index] = parent;
      index = (index - 1) >> 1;
    }
    this.#heap[index] = item;
  }

  after(delayMs: number, run: () => void): void {
    this.at(this.#nowMs + delayMs, run);
  }

  /** Runs what is due up to `untilMs` and leaves the clock there, or stops as soon as `isDone` says so. */
  run(untilMs: number, isDone: () => boolean = () => false): void {
    while (!isDone()) {
      const [first] = this.#heap;
      if (!first || first.atMs > untilMs) {
        if (Number.isFinite(untilMs)) this.#nowMs = Math.max(this.#nowMs, untilMs);
        return;
      }
      this.#removeFirst();
      this.#nowMs = first.atMs;
      first.run();
    }
  }

  #removeFirst(): void {
    const heap = this.#heap;
    const last = heap.pop();
    if (!last || heap.length === 0) return;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && isEarlier(heap[child + 1] as Item, heap[child] as Item)) child++;
      if (!isEarlier(heap[child] as Item, last)) break;
      heap[index] = heap[child] as Item;
      index = child;
    }
    heap[index] = last;
  }
}
