import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import { memo } from './memo.ts';
import { reachesVolume, selectsNode, toleratesNode, type VolumeTopology } from './node-filters.ts';
import type { HostPort, Placement } from './placement.ts';
import { addResources, allocatableOf, type Resources, shortageOf } from './resources.ts';

/** A node that takes pods, and what the pods on it have left. */
export interface Host {
  readonly node: Node;
  readonly free: Resources;
  readonly ports: readonly HostPort[];
}

/** The hosts that a pod's selectors, tolerations and volumes admit, roomiest first. Many workloads share one. */
export class Reach {
  readonly hosts: readonly Host[];
  readonly #names: ReadonlySet<string>;
  readonly #overlaps = new Map<Reach, boolean>();
  readonly #bySize = new Map<string, Reach>();
  #sizes: readonly Resources[] | undefined;

  constructor(hosts: readonly Host[]) {
    this.hosts = hosts;
    this.#names = new Set(hosts.map(({ node }) => node.name));
  }

  includes(nodeName: string): boolean {
    return this.#names.has(nodeName);
  }

  /** The hosts that could meet these requests if they were empty. */
  largeEnoughFor(requests: Resources): Reach {
    this.#sizes ??= [...new Set(this.hosts.map(({ node }) => allocatableOf(node)))];
    const suffices = (size: Resources): boolean => !shortageOf(requests, size);
    const make = (): Reach => new Reach(this.hosts.filter(({ node }) => suffices(allocatableOf(node))));
    return memo(this.#bySize, this.#sizes.map(suffices).join(), make);
  }

  overlaps(other: Reach): boolean {
    if (other.hosts.length < this.hosts.length) return other.overlaps(this);
    return memo(this.#overlaps, other, () => this.hosts.some(({ node }) => other.includes(node.name)));
  }
}

function hostOf(cluster: Cluster, node: Node): Host {
  const free = { ...allocatableOf(node) };
  const ports: HostPort[] = [];
  for (const { phase, traits } of cluster.podsOn(node.name)) {
    if (phase === 'Finished') continue;
    addResources(free, traits.placement.requests, -1);
    if (traits.placement.hostPorts) ports.push(...traits.placement.hostPorts);
  }
  return { node, free, ports };
}

/** The Ready, uncordoned nodes that were staying when the check began. */
export class Hosts {
  /** The most that any host offers of each resource: the yardstick that makes resources comparable. */
  readonly scale: Resources;
  readonly #all: readonly Host[];
  readonly #reaches = new Map<string, Reach>();
  readonly #byLabel = new Map<string, Map<string | undefined, Host[]>>();

  constructor(cluster: Cluster, leaving: ReadonlySet<string>) {
    const nodes = [...cluster.nodes()].filter(
      (node) => node.ready && !node.cordoned && node.deletedAtMs === undefined && !leaving.has(node.name),
    );
    const scale: Record<string, number> = {};
    for (const allocatable of new Set(nodes.map(allocatableOf))) {
      for (const [name, amount] of Object.entries(allocatable)) scale[name] = Math.max(scale[name] ?? 0, amount);
    }
    const roomOf = ({ free }: Host): number =>
      Math.min(...['cpu', 'memory', 'pods'].map((name) => (free[name] ?? 0) / (scale[name] ?? 1)));
    this.scale = scale;
    this.#all = nodes
      .map((node) => hostOf(cluster, node))
      .map((host) => ({ host, room: roomOf(host) }))
      .sort((a, b) => b.room - a.room || (a.host.node.name < b.host.node.name ? -1 : 1))
      .map(({ host }) => host);
  }

  reachOf(placement: Placement, volumes: readonly VolumeTopology[]): Reach {
    const { nodeSelector, nodeAffinity, tolerations, requests } = placement;
    const resources = Object.keys(requests);
    const topology = volumes.map((volume) => [volume.nodeAffinity, volume.topologyLabels]);
    const admits = ({ node, free }: Host): boolean =>
      selectsNode(placement, node) &&
      toleratesNode(placement, node) &&
      resources.every((name) => name in free) &&
      volumes.every((volume) => reachesVolume(volume, node));
    const key = JSON.stringify([nodeSelector, nodeAffinity, tolerations, resources, topology]);
    return memo(this.#reaches, key, () => new Reach(this.#shortlist(placement, volumes).filter(admits)));
  }

  /** Local volumes and pinned pods give each node a reach of its own, which must not cost a pass over all nodes. */
  #shortlist({ nodeSelector, nodeAffinity }: Placement, volumes: readonly VolumeTopology[]): readonly Host[] {
    const required = [nodeAffinity, ...volumes.map((volume) => volume.nodeAffinity?.nodeSelectorTerms)]
      .flatMap((terms) => (terms?.length === 1 && terms[0]?.matchExpressions) || [])
      .filter(({ operator, values }) => operator === 'In' && values?.length === 1)
      .map(({ key, values }) => [key, values?.[0]] as const);
    return [...Object.entries(nodeSelector ?? {}), ...required]
      .map(([key, value]) => this.#indexOf(key).get(value) ?? [])
      .reduce<readonly Host[]>((shortest, hosts) => (hosts.length < shortest.length ? hosts : shortest), this.#all);
  }

  #indexOf(key: string): Map<string | undefined, Host[]> {
    return memo(this.#byLabel, key, () => {
      const index = new Map<string | undefined, Host[]>();
      for (const host of this.#all) memo(index, host.node.labels[key], () => []).push(host);
      return index;
    });
  }
}
