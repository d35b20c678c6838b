import type { Cluster } from './cluster.ts';
import type { Deployment } from './deployment.ts';
import type { Disruption } from './disruption.ts';
import type { Node } from './node.ts';
import type { Pdb } from './pdb.ts';
import type { Pod } from './pod.ts';
import type { Pool } from './pool.ts';
import type { Attachment, Volume, VolumeClaim } from './storage.ts';

interface Named {
  readonly name: string;
  readonly namespace?: string;
}

const keyOf = ({ name, namespace }: Named): string => `${namespace ?? ''}/${name}`;

/** The objects of one kind, by name and by the given indexes. */
class Table<T extends Named, Index extends string = never> {
  readonly #items = new Map<string, T>();
  readonly #groups = new Map<string, Map<string, T>>();
  readonly #indexes: [string, (item: T) => string][];

  constructor(indexes?: Record<Index, (item: T) => string>) {
    this.#indexes = Object.entries(indexes ?? {});
  }

  get(name: string, namespace?: string): T | undefined {
    return this.#items.get(keyOf({ name, namespace }));
  }

  values(): T[] {
    return [...this.#items.values()];
  }

  by(index: Index, value: string): T[] {
    return [...(this.#groups.get(`${index}:${value}`)?.values() ?? [])];
  }

  set(item: T): void {
    const key = keyOf(item);
    const before = this.#items.get(key);
    this.#items.set(key, item);
    for (const [index, read] of this.#indexes) {
      if (before && read(before) !== read(item)) this.#groups.get(`${index}:${read(before)}`)?.delete(key);
      const group = `${index}:${read(item)}`;
      this.#groups.set(group, (this.#groups.get(group) ?? new Map<string, T>()).set(key, item));
    }
  }

  delete(item: Named): void {
    const key = keyOf(item);
    const before = this.#items.get(key);
    if (!before) return;
    this.#items.delete(key);
    for (const [index, read] of this.#indexes) this.#groups.get(`${index}:${read(before)}`)?.delete(key);
  }
}

/** A cluster held in memory, for forecasts and tests. */
export class MemoryCluster implements Cluster {
  readonly tables = {
    pools: new Table<Pool>(),
    nodes: new Table<Node>(),
    disruptions: new Table<Disruption, 'node'>({ node: (record) => record.spec.nodeName }),
    pods: new Table<Pod, 'node' | 'namespace'>({ node: (pod) => pod.nodeName, namespace: (pod) => pod.namespace }),
    pdbs: new Table<Pdb, 'namespace'>({ namespace: (pdb) => pdb.namespace }),
    attachments: new Table<Attachment, 'node'>({ node: (attachment) => attachment.nodeName }),
    volumeClaims: new Table<VolumeClaim>(),
    volumes: new Table<Volume>(),
    deployments: new Table<Deployment>(),
  };

  pools(): Pool[] {
    return this.tables.pools.values();
  }
  pool(name: string): Pool | undefined {
    return this.tables.pools.get(name);
  }
  nodes(): Node[] {
    return this.tables.nodes.values();
  }
  node(name: string): Node | undefined {
    return this.tables.nodes.get(name);
  }
  disruptions(): Disruption[] {
    return this.tables.disruptions.values();
  }
  disruptionsOf(nodeName: string): Disruption[] {
    return this.tables.disruptions.by('node', nodeName);
  }
  podsOn(nodeName: string): Pod[] {
    return this.tables.pods.by('node', nodeName);
  }
  podsIn(namespace: string): Pod[] {
    return this.tables.pods.by('namespace', namespace);
  }
  pdbsIn(namespace: string): Pdb[] {
    return this.tables.pdbs.by('namespace', namespace);
  }
  attachmentsOn(nodeName: string): Attachment[] {
    return this.tables.attachments.by('node', nodeName);
  }
  volumeClaim(namespace: string, name: string): VolumeClaim | undefined {
    return this.tables.volumeClaims.get(name, namespace);
  }
  volume(name: string): Volume | undefined {
    return this.tables.volumes.get(name);
  }
  deployment(namespace: string, name: string): Deployment | undefined {
    return this.tables.deployments.get(name, namespace);
  }
}
