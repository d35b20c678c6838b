import { AwsError } from './errors.ts';
import type { Watch } from './service.ts';

const FIRST_WINDOW_MS = 2;
/** The window triples with each batch sent in this period, so a lone call is quick and a stream of them is gathered. */
const RECENT_MS = 5000;
/** After a batch this large the rest of a burst is on its way, and is not made to wait. */
const BURST = { keys: 20, windowMs: 30 } as const;
/** A request hangs when it has taken this long, and several times as long as the last that was answered. */
const MIN_PATIENCE_MS = 1500;
const PATIENCE_IN_LATENCIES = 4;
const ASSUMED_LATENCY_MS = 750;
const LOOK_EVERY_MS = 250;
const QUEUED_RETRY_MS = 20;
const PARTS = 4;
const MAX_SUSPECTS = 1000;

export interface BatcherOptions<Value> {
  readonly maxSize: number;
  readonly maxWindowMs: number;
  /** A key that the answer leaves out resolves as undefined. */
  send(keys: string[], watch: Watch): Promise<ReadonlyMap<string, Value>>;
  /** IAM can deny the action for one key and allow it for the next. */
  readonly deniedPerKey?: boolean;
}

interface Waiter<Value> {
  resolve(value: Value | undefined): void;
  reject(error: unknown): void;
}

/** The keys of a batch that have no answer yet. */
type Open<Value> = Map<string, Waiter<Value>[]>;

/**
 * Gathers calls for single keys into few requests. A request that fails or hangs is sent again in parts, until the key
 * at fault stands alone, so `send` must be safe to repeat.
 */
export class Batcher<Value> {
  #pending: Open<Value> = new Map();
  #timer: NodeJS.Timeout | undefined;
  #sentAtMs: number[] = [];
  #inBurst = false;
  /** Batches that are waiting for their turn under throttling. */
  readonly #queued = new Set<string[]>();
  #latencyMs = ASSUMED_LATENCY_MS;
  /** Keys that failed alone. They travel apart from the others until they succeed. */
  readonly #suspects = new Set<string>();

  constructor(private readonly options: BatcherOptions<Value>) {}

  get(key: string): Promise<Value | undefined> {
    return new Promise((resolve, reject) => {
      this.#pending.set(key, [...(this.#pending.get(key) ?? []), { resolve, reject }]);
      this.#timer ??= setTimeout(() => this.#flush(), this.#windowMs());
    });
  }

  #windowMs(): number {
    const nowMs = performance.now();
    this.#sentAtMs = this.#sentAtMs.filter((atMs) => atMs > nowMs - RECENT_MS);
    const recent = this.#sentAtMs.length;
    const gapMs = Math.min(this.#inBurst ? BURST.windowMs : this.options.maxWindowMs, FIRST_WINDOW_MS * 3 ** recent);
    return Math.max(FIRST_WINDOW_MS, (this.#sentAtMs.at(-1) ?? 0) + gapMs - nowMs);
  }

  #flush(): void {
    // Another batch would only stand in line behind it, so the keys gather until the line has moved.
    if (this.#queued.size > 0) {
      this.#timer = setTimeout(() => this.#flush(), QUEUED_RETRY_MS);
      return;
    }
    const open = this.#pending;
    this.#pending = new Map();
    this.#timer = undefined;
    this.#sentAtMs.push(performance.now());
    this.#inBurst = open.size >= BURST.keys;
    for (const suspect of [false, true]) {
      const keys = [...open.keys()].filter((key) => this.#suspects.has(key) === suspect);
      for (const batch of chunks(keys, this.options.maxSize)) void this.#send(batch, open);
    }
  }

  async #send(keys: string[], open: Open<Value>): Promise<void> {
    let sentAtMs = 0;
    let divided = false;
    const divide = (blamed: string[] = []): void => {
      if (divided) return;
      divided = true;
      const rest = keys.filter((key) => open.has(key) && !blamed.includes(key));
      const parts = blamed.length > 0 ? [...chunks(blamed, 1), rest] : chunks(rest, Math.ceil(rest.length / PARTS));
      for (const part of parts) if (part.length > 0) void this.#send(part, open);
    };
    const watch: Watch = () => {
      this.#queued.delete(keys);
      sentAtMs = performance.now();
      const timer = setInterval(() => {
        const patienceMs = Math.max(MIN_PATIENCE_MS, PATIENCE_IN_LATENCIES * this.#latencyMs);
        if (keys.length > 1 && performance.now() - sentAtMs > patienceMs) divide();
      }, LOOK_EVERY_MS);
      return () => clearInterval(timer);
    };
    try {
      this.#queued.add(keys);
      const values = await this.options.send(keys, watch).finally(() => this.#queued.delete(keys));
      this.#latencyMs = performance.now() - sentAtMs;
      for (const key of keys) {
        this.#suspects.delete(key);
        for (const waiter of take(open, key)) waiter.resolve(values.get(key));
      }
    } catch (error) {
      const blamed = this.#blame(keys, error);
      if (divided) return;
      if (blamed && keys.length > 1) return divide(blamed);
      if (this.#suspects.size >= MAX_SUSPECTS) this.#suspects.clear();
      for (const key of keys) {
        if (blamed) this.#suspects.add(key);
        for (const waiter of take(open, key)) waiter.reject(error);
      }
    }
  }

  /** The keys that the error singles out, if any; undefined when it would have met any request. */
  #blame(keys: string[], error: unknown): string[] | undefined {
    if (!(error instanceof AwsError) || error.code === 'Aborted') return undefined;
    if (error.kind === 'Throttled' || error.kind === 'NoAccess' || error.kind === 'Unreachable') return undefined;
    if (error.kind === 'Denied' && !this.options.deniedPerKey) return undefined;
    const words = new Set(error.detail.split(/[^\w-]+/));
    const named = keys.filter((key) => words.has(key));
    return named.length < keys.length ? named : [];
  }
}

function take<Value>(open: Open<Value>, key: string): Waiter<Value>[] {
  const waiters = open.get(key) ?? [];
  open.delete(key);
  return waiters;
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  const count = items.length === 0 ? 0 : Math.ceil(items.length / size);
  return Array.from({ length: count }, (_, index) => items.slice(index * size, (index + 1) * size));
}
