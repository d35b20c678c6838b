import { backoffMs, jittered, pause } from './backoff.ts';
import type { KubeClient, Page, Selection, WatchEvent } from './client.ts';
import { ApiError, abortedError, hasStatus, TransportError } from './errors.ts';
import type { Resource } from './resources.ts';
import { type Identified, identityOf, isNewer, Store, type StoreOptions } from './store.ts';
import type { CallOptions } from './transport.ts';

export interface CacheOptions<Raw, T> extends StoreOptions<Raw, T> {
  /** Default: every object of the resource. */
  readonly selection?: Selection;
  readonly pageSize?: number;
  /** Each watch is asked to end after between half and all of this time. Default: 55. */
  readonly watchTimeoutSeconds?: number;
  /** A watch that outlives its timeout by this much has a dead connection. Default: 5 s. */
  readonly watchGraceMs?: number;
}

const pageTimeoutMs = 30_000;
const firstRetryMs = 100;
const maxRetryMs = 5_000;
/** A watch answers 200 before it says that its version has expired, and then has missed events to replay. */
const catchUpMs = 250;
const shortWatchMs = 500;
const cursorPollMs = 10;

/** A projection of every object of one resource, kept current by a list and a watch. */
export class Cache<Raw, T extends Identified> {
  readonly #client: KubeClient;
  readonly #resource: Resource;
  readonly #options: CacheOptions<Raw, T>;
  readonly #store: Store<Raw, T>;
  readonly #stopping = new AbortController();
  #started: Promise<void> | undefined;
  /** Where the watch resumes. */
  #cursor = '';
  #healthy = false;
  #currentAtMs = performance.now();

  constructor(client: KubeClient, resource: Resource, options: CacheOptions<Raw, T>) {
    this.#client = client;
    this.#resource = resource;
    this.#options = options;
    this.#store = new Store(options);
  }

  /**
   * Resolves after the first full list. Until then only a busy server is waited for, and anything else rejects;
   * afterwards every failure goes to `onError` and is retried.
   */
  start(): Promise<void> {
    this.#started ??= this.#firstList().then(
      () => void this.#follow(),
      (error: unknown) => {
        this.#started = undefined;
        throw error;
      },
    );
    return this.#started;
  }

  /** Final: a stopped cache does not start again. */
  stop(): void {
    this.#stopping.abort();
    this.#healthy = false;
  }

  get size(): number {
    return this.#store.size;
  }

  get(name: string, namespace?: string): T | undefined {
    return this.#store.get(name, namespace);
  }

  values(): IterableIterator<T> {
    return this.#store.values();
  }

  /** A copy, which later changes leave alone. */
  byIndex(index: string, value: string): readonly T[] {
    return this.#store.byIndex(index, value);
  }

  /** Takes in the reply to a write or a read, unless something newer is known. A Status is ignored. */
  observe(raw: Raw): void {
    if (identityOf(raw)?.uid) this.#store.put(raw);
  }

  /** Drops an object that is known to be gone. No late event brings it back. */
  forget(item: Omit<Identified, 'resourceVersion'>): void {
    this.#store.forget(item);
  }

  /**
   * Reads one slice afresh, or without one everything, and reconciles it, removals included. The selector and the index
   * must mean the same.
   */
  async refresh(selection: Selection, slice?: { index: string; value: string }, options?: CallOptions): Promise<void> {
    const uids = new Set<string>();
    const version = await this.#client.eachPage<Raw>(
      this.#resource,
      selection,
      (page) => this.#take(page, uids),
      options,
    );
    this.#store.sweep(slice ? this.byIndex(slice.index, slice.value) : this.values(), uids, version);
  }

  /** The objects that have changed or gone on the server, unseen by this cache. It reads only their metadata. */
  async outdated(options?: CallOptions): Promise<T[]> {
    const versions = new Map<string, string>();
    const note = ({ items }: Page<Raw>): void => {
      for (const { uid, resourceVersion } of items.map(identityOf)) versions.set(uid, resourceVersion);
    };
    const { selection = {} } = this.#options;
    const listed = await this.#client.eachPage(this.#resource, selection, note, { ...options, metadataOnly: true });
    return [...this.values()].filter((held) => isNewer(versions.get(held.uid) ?? listed, held.resourceVersion));
  }

  /**
   * Says whether the watch has, within `waitMs`, delivered all that happened before this call. Only a later change to the
   * resource can prove that, so in a quiet cluster the answer is no. It costs the server the read of one key.
   */
  async catchUp(waitMs: number, options?: CallOptions): Promise<boolean> {
    const { namespace = this.#resource.namespaced ? 'default' : undefined } = this.#options.selection ?? {};
    const oneKey = { namespace, fieldSelector: 'metadata.name=none' };
    const version = await this.#client.eachPage(this.#resource, oneKey, () => {}, options);
    const endMs = performance.now() + waitMs;
    while (isNewer(version, this.#cursor)) {
      if (performance.now() >= endMs || this.#stopping.signal.aborted) return false;
      await pause(cursorPollMs, this.#stopping.signal);
    }
    return this.#healthy;
  }

  /** 0 while the watch is healthy; otherwise the time since the cache was last known to be current. */
  staleForMs(): number {
    return this.#healthy ? 0 : Math.ceil(performance.now() - this.#currentAtMs);
  }

  async #firstList(): Promise<void> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.#list();
      } catch (error) {
        if (!(error instanceof ApiError && (error.status >= 500 || hasStatus(error, 410, 429)))) throw error;
        this.#options.onError?.(error);
        await this.#backOff(failures, error);
      }
    }
  }

  async #follow(): Promise<void> {
    let failures = 0;
    let mustList = false;
    while (!this.#stopping.signal.aborted) {
      let openedAtMs = Number.POSITIVE_INFINITY;
      let failure: unknown;
      try {
        if (mustList) await this.#list();
        mustList = false;
        await this.#watch(() => {
          openedAtMs = performance.now();
        });
      } catch (error) {
        failure = error;
        this.#healthy = false;
        // The cache was stopped, or the client closed.
        if (error instanceof TransportError && error.kind === 'aborted') return;
        mustList ||= hasStatus(error, 410) || (error instanceof ApiError && error.hasCause('ResourceVersionTooLarge'));
        this.#options.onError?.(error);
      }
      const lasted = performance.now() - openedAtMs >= shortWatchMs;
      if (lasted) failures = 0;
      if (lasted && failure === undefined) continue;
      this.#healthy = false;
      await this.#backOff(++failures, failure);
    }
  }

  #backOff(failures: number, error: unknown): Promise<void> {
    const askedMs = error instanceof ApiError ? Math.min(error.retryAfterMs ?? 0, maxRetryMs) : 0;
    return pause(askedMs + jittered(backoffMs(failures, firstRetryMs, maxRetryMs)), this.#stopping.signal);
  }

  async #list(): Promise<void> {
    const { selection = {}, pageSize } = this.#options;
    const { signal } = this.#stopping;
    const startedAtMs = performance.now();
    const uids = new Set<string>();
    const onPage = (page: Page<Raw>): void => {
      // A consistent read is never older than what a watch has delivered, unless etcd was restored.
      if (isNewer(this.#cursor, page.resourceVersion)) {
        this.#store.rewind(page.resourceVersion);
        this.#cursor = page.resourceVersion;
      }
      this.#take(page, uids);
    };
    const options = { signal, pageSize, timeoutMs: pageTimeoutMs };
    this.#cursor = await this.#client.eachPage(this.#resource, selection, onPage, options);
    if (signal.aborted) throw abortedError();
    this.#store.finishFullList(uids, this.#cursor);
    this.#store.pruneTombstones();
    this.#currentAtMs = startedAtMs;
    this.#healthy = true;
  }

  #take(page: Page<Raw>, uids: Set<string>): void {
    for (const raw of page.items) {
      const { uid } = identityOf(raw);
      const held = this.#store.put(raw);
      // The item's copy of the string is kept anyway; the page's can then be collected.
      uids.add(held?.uid === uid ? held.uid : uid);
    }
  }

  async #watch(onOpen: () => void): Promise<void> {
    const { selection = {}, watchTimeoutSeconds = 55, watchGraceMs = 5_000 } = this.#options;
    const heard = (): void => {
      if (this.#healthy) this.#currentAtMs = performance.now();
    };
    let catchingUp: NodeJS.Timeout | undefined;
    try {
      await this.#client.watch<Raw>(this.#resource, selection, {
        resourceVersion: this.#cursor,
        timeoutSeconds: Math.ceil(jittered(watchTimeoutSeconds)),
        graceMs: watchGraceMs,
        signal: this.#stopping.signal,
        onOpen: () => {
          onOpen();
          catchingUp = setTimeout(() => {
            this.#healthy = true;
            heard();
          }, catchUpMs);
        },
        onEvent: (event) => {
          this.#apply(event);
          heard();
        },
      });
      heard();
      if (this.#healthy) this.#store.pruneTombstones();
    } catch (error) {
      // A connection that breaks was good until then. One that falls silent is only known good up to its last byte.
      if (catchingUp && error instanceof TransportError && error.kind !== 'timeout') heard();
      throw error;
    } finally {
      clearTimeout(catchingUp);
    }
  }

  #apply({ type, object }: WatchEvent<Raw>): void {
    const identity = identityOf(object);
    if (type === 'DELETED') this.#store.remove(identity, identity.resourceVersion);
    else if (type !== 'BOOKMARK') this.#store.put(object);
    this.#cursor = identity.resourceVersion;
  }
}
