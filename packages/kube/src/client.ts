import { errorFromStatus, hasStatus, type Status, TransportError } from './errors.ts';
import { type ConfigSelection, loadConfig } from './kubeconfig.ts';
import { splitLines } from './lines.ts';
import { accessOf, pathOf, type Resource, type Target } from './resources.ts';
import type { Clock } from './server-clock.ts';
import { type CallOptions, type Request, Transport, type TransportOptions } from './transport.ts';

export interface ConnectOptions extends ConfigSelection, TransportOptions {}

export interface ObjectTarget extends Target {
  readonly name: string;
}

export interface Selection {
  /** Every namespace when left out. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface ListOptions extends CallOptions {
  readonly pageSize?: number;
}

/** Every page of one list has the same resourceVersion: together they are one consistent snapshot. */
export interface Page<T> {
  readonly items: T[];
  readonly resourceVersion: string;
}

export interface WatchEvent<T> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

export interface WatchOptions<T> {
  /** Left out, the watch begins with an ADDED event for each existing object. */
  readonly resourceVersion?: string;
  /** When the server is asked to end the watch. */
  readonly timeoutSeconds: number;
  /** How much longer to wait for that before calling the connection dead. */
  readonly graceMs: number;
  readonly signal?: AbortSignal;
  onOpen?(): void;
  onEvent(event: WatchEvent<T>): void;
}

/** A value, or a function that makes it at the moment of sending. */
export type Body = object | (() => object);

export type PatchType = keyof typeof patchContentTypes;

const patchContentTypes = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
} as const;

/** Bigger pages of pods outlive young-generation collections, and raise the peak memory of a large list by half. */
const defaultPageSize = 250;

/** Loads the configuration and the credentials. The server is first contacted by the first call. */
export async function connect(options: ConnectOptions): Promise<KubeClient> {
  const config = loadConfig(options);
  const transport = new Transport(config, options);
  await transport.prepare();
  return new KubeClient(transport, config.namespace);
}

/** Calls reject with an ApiError, a TransportError, a ConfigError or a WriteRefusedError. Writes are never retried. */
export class KubeClient {
  readonly server: string;
  /** The namespace of the context or the pod. No call uses it unless told to. */
  readonly namespace: string;
  readonly clock: Clock;
  readonly #transport: Transport;

  constructor(transport: Transport, namespace: string) {
    this.#transport = transport;
    this.server = transport.server;
    this.clock = transport.clock;
    this.namespace = namespace;
  }

  /** From now on, every write but a Lease's asks `mayWrite` just before its first byte leaves. */
  fence(mayWrite: () => boolean): void {
    this.#transport.fence(mayWrite);
  }

  /** Cancels every call and watch, queued or under way. */
  close(): Promise<void> {
    return this.#transport.close();
  }

  async request<T>(request: Request): Promise<T> {
    return this.#parse(await this.#transport.send(request));
  }

  async get<T>(resource: Resource, target: ObjectTarget, options?: CallOptions): Promise<T | undefined> {
    try {
      return await this.request<T>({ ...options, method: 'GET', path: pathOf(resource, target) });
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  async list<T>(resource: Resource, selection: Selection = {}, options?: ListOptions): Promise<T[]> {
    const items: T[] = [];
    await this.eachPage<T>(resource, selection, (page) => items.push(...page.items), options);
    return items;
  }

  /** Lists without holding more than a page. Resolves to the list's resourceVersion. */
  async eachPage<T>(
    resource: Resource,
    selection: Selection,
    onPage: (page: Page<T>) => void,
    options: ListOptions = {},
  ): Promise<string> {
    const { namespace, labelSelector, fieldSelector } = selection;
    const path = pathOf(resource, { namespace });
    const limit = options.pageSize ?? defaultPageSize;
    type Metadata = { resourceVersion: string; continue?: string };
    // A function of its own, so that the page is garbage while the next one loads.
    const load = async (token?: string): Promise<Metadata> => {
      const query = { labelSelector, fieldSelector, limit, continue: token };
      const list = await this.request<{ items: T[] | null; metadata: Metadata }>({
        ...options,
        method: 'GET',
        path,
        query,
      });
      onPage({ items: list.items ?? [], resourceVersion: list.metadata.resourceVersion });
      return list.metadata;
    };
    let metadata = await load();
    while (metadata.continue) metadata = await load(metadata.continue);
    return metadata.resourceVersion;
  }

  /** One watch request. Resolves when the server ends it; an ERROR event rejects as an ApiError. */
  async watch<T>(resource: Resource, selection: Selection, options: WatchOptions<T>): Promise<void> {
    const { namespace, labelSelector, fieldSelector } = selection;
    const { resourceVersion, timeoutSeconds, signal } = options;
    const path = pathOf(resource, { namespace });
    const query = {
      watch: true,
      allowWatchBookmarks: true,
      labelSelector,
      fieldSelector,
      resourceVersion,
      timeoutSeconds,
    };
    const onChunk = splitLines((line) => {
      const event = this.#parse<WatchEvent<T> | { type: 'ERROR'; object: Status }>(line);
      if (event.type === 'ERROR') throw errorFromStatus(event.object, { ...accessOf('GET', path), verb: 'watch' });
      options.onEvent(event);
    });
    await this.#transport.stream(
      { method: 'GET', path, query, signal, timeoutMs: timeoutSeconds * 1000 + options.graceMs },
      { onChunk, onOpen: () => options.onOpen?.() },
    );
  }

  /** The namespace is the object's own, or else the client's. A function is also called once beforehand, to learn it. */
  async create<T>(resource: Resource, object: Body, options?: CallOptions): Promise<T> {
    const namespace = resource.namespaced ? (namespaceOf(object) ?? this.namespace) : undefined;
    return this.request({ ...options, method: 'POST', path: pathOf(resource, { namespace }), body: object });
  }

  async patch<T>(
    resource: Resource,
    target: ObjectTarget,
    type: PatchType,
    body: Body,
    options?: CallOptions,
  ): Promise<T> {
    const contentType = patchContentTypes[type];
    return this.request({ ...options, method: 'PATCH', path: objectPath(resource, target), body, contentType });
  }

  async replace<T>(resource: Resource, target: ObjectTarget, object: Body, options?: CallOptions): Promise<T> {
    return this.request({ ...options, method: 'PUT', path: objectPath(resource, target), body: object });
  }

  /** Resolves to the object or, for most kinds that go at once, to a Status. */
  async delete<T>(
    resource: Resource,
    target: ObjectTarget,
    deleteOptions: Body = {},
    options?: CallOptions,
  ): Promise<T> {
    return this.request({ ...options, method: 'DELETE', path: objectPath(resource, target), body: deleteOptions });
  }

  #parse<T>(text: string): T {
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new TransportError('unreachable', `${this.server} did not answer as an API server would, in JSON`, {
        cause,
      });
    }
  }
}

/** Without a name the path would be the collection's, and a DELETE there takes every object in it. */
function objectPath(resource: Resource, target: ObjectTarget): string {
  return pathOf(resource, { ...target, name: target.name ?? '' });
}

function namespaceOf(body: Body): string | undefined {
  const object: { metadata?: { namespace?: string } } = typeof body === 'function' ? body() : body;
  return object.metadata?.namespace;
}
