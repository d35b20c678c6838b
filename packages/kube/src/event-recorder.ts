import { createHash, randomUUID } from 'node:crypto';
import { backoffMs, jittered, pause } from './backoff.ts';
import type { KubeClient } from './client.ts';
import { ApiError, hasStatus, TransportError } from './errors.ts';
import { resources } from './resources.ts';

export interface ObjectReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid: string;
}

export interface EventInput {
  readonly regarding: ObjectReference;
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  /** Events with the same object, reason and key are stored once, across restarts too. */
  readonly dedupeKey?: string;
}

export interface EventRecorderOptions {
  readonly component: string;
  readonly instance: string;
  /** Hears of each Event that was given up on, and once of each spell with a full buffer. */
  onError(error: unknown): void;
  /** Default: 100,000. */
  readonly maxBuffered?: number;
}

interface Waiting {
  readonly name: string;
  readonly input: EventInput;
  readonly atMs: number;
}

/** Far more than there are connections for them, since a sender also sits out the pauses between its retries. */
const maxSenders = 64;
const maxAttempts = 4;
const maxMessageLength = 1024;
const rememberedNames = 10_000;

/** Records Events without ever making the caller wait or fail. */
export class EventRecorder {
  readonly #client: KubeClient;
  readonly #options: EventRecorderOptions;
  /** Oldest first. An Event becomes a request only when its turn is near, which keeps a long backlog small. */
  readonly #waiting = new Set<Waiting>();
  readonly #senders = new Set<Promise<void>>();
  /** Spares the API server the repeats that it would refuse anyway. Oldest first. */
  readonly #recent = new Set<string>();
  #overflowing = false;

  constructor(client: KubeClient, options: EventRecorderOptions) {
    this.#client = client;
    this.#options = options;
  }

  record(input: EventInput): void {
    const name = nameOf(input);
    if (this.#recent.has(name)) return;
    if (this.#waiting.size + this.#senders.size >= (this.#options.maxBuffered ?? 100_000)) {
      if (!this.#overflowing) this.#options.onError(new Error('Too many Events are waiting; dropping new ones'));
      this.#overflowing = true;
      return;
    }
    if (input.dedupeKey !== undefined) this.#remember(name);
    this.#waiting.add({ name, input, atMs: this.#client.clock.nowMs() });
    if (this.#senders.size >= maxSenders) return;
    const sender: Promise<void> = this.#sendAll(() => this.#senders.delete(sender));
    this.#senders.add(sender);
  }

  /** Waits until no Event is left to send, but no longer than `timeoutMs`. */
  async flush(timeoutMs: number): Promise<void> {
    const done = new AbortController();
    void Promise.all(this.#senders).then(() => done.abort());
    await pause(timeoutMs, done.signal);
  }

  async #sendAll(onIdle: () => void): Promise<void> {
    for (const entry of this.#waiting) {
      this.#waiting.delete(entry);
      await this.#send(this.#eventOf(entry)).catch((error: unknown) => {
        this.#recent.delete(entry.name);
        this.#options.onError(error);
      });
    }
    onIdle();
    if (this.#senders.size === 0) this.#overflowing = false;
  }

  #remember(name: string): void {
    this.#recent.add(name);
    const [oldest] = this.#recent;
    if (oldest !== undefined && this.#recent.size > rememberedNames) this.#recent.delete(oldest);
  }

  #eventOf({ name, input: { regarding, type, reason, message }, atMs }: Waiting): object {
    const { component, instance } = this.#options;
    const { apiVersion, kind, namespace, uid } = regarding;
    const timestamp = new Date(atMs).toISOString();
    return {
      apiVersion: 'v1',
      kind: 'Event',
      // Events about cluster-scoped objects live in the default namespace.
      metadata: { name, namespace: namespace || 'default' },
      involvedObject: { apiVersion, kind, namespace, name: regarding.name, uid },
      type,
      reason,
      message: message.slice(0, maxMessageLength),
      source: { component },
      reportingComponent: component,
      reportingInstance: instance,
      firstTimestamp: timestamp,
      lastTimestamp: timestamp,
      count: 1,
    };
  }

  /** The name is fixed before the first attempt, so a retry cannot store the Event twice. */
  async #send(event: object): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#client.create(resources.events, event, { priority: 'background' });
        return;
      } catch (error) {
        if (hasStatus(error, 409) || (error instanceof ApiError && error.hasCause('NamespaceTerminating'))) return;
        if (attempt === maxAttempts || !isPassing(error)) throw error;
        await pause(jittered(backoffMs(attempt, 500, 5_000)), new AbortController().signal, { ref: false });
      }
    }
  }
}

function isPassing(error: unknown): boolean {
  if (error instanceof TransportError) return error.kind !== 'aborted';
  return error instanceof ApiError && (error.isThrottling || error.status >= 500);
}

function nameOf({ regarding, reason, dedupeKey = randomUUID() }: EventInput): string {
  const digest = createHash('sha256').update(`${regarding.uid}\n${reason}\n${dedupeKey}`).digest('hex');
  // An Event's name is a DNS subdomain of at most 253 characters.
  return `${regarding.name.slice(0, 200).replace(/[.-]+$/, '')}.${digest.slice(0, 20)}`;
}
