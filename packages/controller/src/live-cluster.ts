import { NODE_DISRUPTIONS, NODE_POOLS } from '@lastcall/api';
import {
  type Attachment,
  type Change,
  type Cluster,
  type Deployment,
  type Disruption,
  type Kind,
  type Kinds,
  type Node,
  type Pdb,
  type Pod,
  type Pool,
  PROJECTIONS,
  type Volume,
  type VolumeClaim,
} from '@lastcall/core';
import { Cache, type CallOptions, type KubeClient, type Resource, resources, SharedRead } from '@lastcall/kube';

export type { Change, Kind };

/** Every resource that is kept in memory. */
export const WATCHED = {
  pools: NODE_POOLS,
  disruptions: NODE_DISRUPTIONS,
  nodes: resources.nodes,
  pods: resources.pods,
  pdbs: resources.podDisruptionBudgets,
  attachments: resources.volumeAttachments,
  volumeClaims: resources.persistentVolumeClaims,
  volumes: resources.persistentVolumes,
  deployments: resources.deployments,
} as const satisfies Record<Kind, Resource>;

const URGENT = { priority: 'urgent' } as const;
const POOLS_PATIENCE_MS = 50;
const PODS_PATIENCE_MS = 10_000;
/**
 * Before etcd 3.4.31, the API server finds the pods of one node by reading all pods. Up to this many that is cheap. Above,
 * it is worth waiting for the watch, for about as long as that reading would take.
 */
const FEW_PODS = 1000;
const PODS_SCANNED_PER_MS = 50;
/** Listing every pod costs such a server about as much as finding those of this many nodes. */
const SCANS_PER_FULL_LIST = 10;
/** A watch that proves itself current spares a list, and is waited for about as long as that would take. */
const LISTED_PER_MS = { nodes: 10, disruptions: 1 } as const;
const LONGEST_CATCH_UP_MS = 500;

/** The snapshot, kept current by one watch for each kind. */
export class LiveCluster implements Cluster {
  readonly caches: { readonly [K in Kind]: Cache<unknown, Kinds[K]> };
  readonly #client: KubeClient;
  readonly #listeners = new Set<(change: Change) => void>();
  readonly #poolReads = new SharedRead(() => this.#readPools(), POOLS_PATIENCE_MS);
  readonly #podReads = new SharedRead<string>((nodeNames) => this.#readPodsOfMany(nodeNames), PODS_PATIENCE_MS);

  constructor(client: KubeClient, onError: (kind: Kind, error: unknown) => void) {
    const cache = <K extends Kind>(
      kind: K,
      indexes?: Record<string, (item: Kinds[K]) => string>,
    ): Cache<unknown, Kinds[K]> =>
      new Cache(client, WATCHED[kind], {
        project: PROJECTIONS[kind] as (raw: unknown) => Kinds[K],
        indexes,
        onError: (error) => onError(kind, error),
        onChange: (before, after) => {
          for (const listener of this.#listeners) listener({ kind, before, after } as Change);
        },
      });
    this.#client = client;
    this.caches = {
      pools: cache('pools'),
      disruptions: cache('disruptions', { node: (record) => record.spec.nodeName }),
      nodes: cache('nodes'),
      pods: cache('pods', { node: (pod) => pod.nodeName, namespace: (pod) => pod.namespace }),
      pdbs: cache('pdbs', { namespace: (pdb) => pdb.namespace }),
      attachments: cache('attachments', { node: (attachment) => attachment.nodeName }),
      volumeClaims: cache('volumeClaims'),
      volumes: cache('volumes'),
      deployments: cache('deployments'),
    };
  }

  async start(): Promise<void> {
    await Promise.all(Object.values(this.caches).map((cache) => cache.start()));
  }

  stop(): void {
    for (const cache of Object.values(this.caches)) cache.stop();
  }

  /** Calls `listener` after each change, until the returned function is called. */
  subscribe(listener: (change: Change) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** 0 while every watch is healthy. */
  staleForMs(): number {
    return Math.max(...Object.values(this.caches).map((cache) => cache.staleForMs()));
  }

  /** Reads one object afresh into the snapshot. */
  async reread<K extends Kind>(
    kind: K,
    target: { name: string; namespace?: string },
    options?: CallOptions,
  ): Promise<Kinds[K] | undefined> {
    const cache = this.caches[kind];
    const known = cache.get(target.name, target.namespace);
    const raw = await this.#client.get(WATCHED[kind], { name: target.name, namespace: target.namespace }, options);
    if (raw !== undefined) cache.observe(raw);
    else if (known) cache.forget(known);
    return cache.get(target.name, target.namespace);
  }

  /** Reads afresh what decides whether a node is managed or held. */
  async rereadMembership(nodeName: string, options?: CallOptions): Promise<void> {
    await Promise.all([
      this.#poolReads.ask(undefined, options?.signal),
      this.reread('nodes', { name: nodeName }, options),
    ]);
  }

  /** Reads afresh, for all nodes at once, wherever a hold or a cancel could have been written. */
  async rereadBrakes(options?: CallOptions): Promise<void> {
    const update = async (kind: keyof typeof LISTED_PER_MS): Promise<void> => {
      const cache = this.caches[kind];
      if (await cache.catchUp(Math.min(LONGEST_CATCH_UP_MS, cache.size / LISTED_PER_MS[kind]), options)) return;
      const outdated: readonly { name: string }[] = await cache.outdated(options);
      await Promise.all(outdated.map((object) => this.reread(kind, object, options)));
    };
    await Promise.all([this.#poolReads.ask(undefined, options?.signal), update('nodes'), update('disruptions')]);
  }

  /** Afterwards the snapshot shows every pod that was on the node when this was called. */
  rereadPodsOn(nodeName: string, options?: CallOptions): Promise<void> {
    if (this.caches.pods.size <= FEW_PODS) return this.#readPodsOn(nodeName, options);
    return this.#podReads.ask(nodeName, options?.signal);
  }

  async #readPools(): Promise<void> {
    for (const pool of await this.#client.list(NODE_POOLS, {}, URGENT)) this.caches.pools.observe(pool);
  }

  async #readPodsOfMany(nodeNames: string[]): Promise<void> {
    const { pods } = this.caches;
    if (await pods.catchUp(pods.size / PODS_SCANNED_PER_MS, URGENT)) return;
    if (nodeNames.length >= SCANS_PER_FULL_LIST) await pods.refresh({}, undefined, URGENT);
    else await Promise.all(nodeNames.map((nodeName) => this.#readPodsOn(nodeName, URGENT)));
  }

  #readPodsOn(nodeName: string, options?: CallOptions): Promise<void> {
    return this.caches.pods.refresh(
      { fieldSelector: `spec.nodeName=${nodeName}` },
      { index: 'node', value: nodeName },
      options,
    );
  }

  pools(): Iterable<Pool> {
    return this.caches.pools.values();
  }
  pool(name: string): Pool | undefined {
    return this.caches.pools.get(name);
  }
  nodes(): Iterable<Node> {
    return this.caches.nodes.values();
  }
  node(name: string): Node | undefined {
    return this.caches.nodes.get(name);
  }
  disruptions(): Iterable<Disruption> {
    return this.caches.disruptions.values();
  }
  disruptionsOf(nodeName: string): readonly Disruption[] {
    return this.caches.disruptions.byIndex('node', nodeName);
  }
  podsOn(nodeName: string): readonly Pod[] {
    return this.caches.pods.byIndex('node', nodeName);
  }
  podsIn(namespace: string): readonly Pod[] {
    return this.caches.pods.byIndex('namespace', namespace);
  }
  pdbsIn(namespace: string): readonly Pdb[] {
    return this.caches.pdbs.byIndex('namespace', namespace);
  }
  attachmentsOn(nodeName: string): readonly Attachment[] {
    return this.caches.attachments.byIndex('node', nodeName);
  }
  volumeClaim(namespace: string, name: string): VolumeClaim | undefined {
    return this.caches.volumeClaims.get(name, namespace);
  }
  volume(name: string): Volume | undefined {
    return this.caches.volumes.get(name);
  }
  deployment(namespace: string, name: string): Deployment | undefined {
    return this.caches.deployments.get(name, namespace);
  }
}
