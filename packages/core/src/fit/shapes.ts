import { type Cluster, volumesOf } from '../model/cluster.ts';
import type { Pod } from '../model/pod.ts';
import { type Demand, type Hosts, type Reach, weightOf } from './hosts.ts';
import { memo } from './memo.ts';
import { type Foes, matchesTerm, type Neighbours } from './neighbours.ts';
import { selectsNode, toleratesNode } from './node-filters.ts';
import type { Placement, SpreadRule } from './placement.ts';
import { Templates } from './templates.ts';

export interface SpreadScope {
  readonly rule: SpreadRule;
  /** The names of the nodes whose pods the rule counts, by domain. */
  readonly domains: ReadonlyMap<string, ReadonlySet<string>>;
  readonly counted: readonly Pod[];
}

/** The other pods that bear on where a pod can go. */
interface Relations {
  readonly foes: readonly Foes[];
  /** The pods that match all of its affinity terms at once, which is what the scheduler asks for. */
  readonly anchors: readonly Pod[];
  readonly spread: readonly SpreadScope[];
}

/** Pods that the scheduler cannot tell apart, and all about them that does not depend on which nodes leave. */
export interface Shape {
  readonly namespace: string;
  readonly placement: Placement;
  readonly demand: Demand;
  readonly weight: number;
  readonly reach: Reach;
  /** Found on first use: most candidates are refused by the first pod that is asked. */
  relations(): Relations;
  /** How many hosts its last guarantee looked at. */
  lastWidth: number | undefined;
}

export class Shapes {
  readonly #cluster: Cluster;
  readonly #hosts: Hosts;
  readonly #neighbours: Neighbours;
  readonly #ids = new Map<object, number>();
  readonly #plain = new Templates<Shape>();
  readonly #withVolumes = new Map<string, Shape>();
  readonly #domains = new Map<string, SpreadScope['domains']>();

  constructor(cluster: Cluster, hosts: Hosts, neighbours: Neighbours) {
    this.#cluster = cluster;
    this.#hosts = hosts;
    this.#neighbours = neighbours;
  }

  of(pod: Pod): Shape {
    const volumeNames = pod.claims.length > 0 ? volumesOf(this.#cluster, pod) : pod.claims;
    if (volumeNames.length > 0) return this.#ofMounting(pod, volumeNames);
    let shape = this.#plain.get(pod);
    if (!shape) {
      shape = this.#make(pod, volumeNames);
      this.#plain.set(pod, shape);
    }
    return shape;
  }

  #ofMounting(pod: Pod, volumeNames: readonly string[]): Shape {
    const ids = [pod.traits.placement, pod.labels].map((part) => memo(this.#ids, part, () => this.#ids.size));
    return memo(this.#withVolumes, `${pod.namespace}/${ids}/${volumeNames}`, () => this.#make(pod, volumeNames));
  }

  #make(pod: Pod, volumeNames: readonly string[]): Shape {
    const { placement } = pod.traits;
    const volumes = volumeNames.flatMap((name) => this.#cluster.volume(name) ?? []);
    const demand = this.#hosts.demandOf(placement.requests);
    let relations: Relations | undefined;
    return {
      namespace: pod.namespace,
      placement,
      demand,
      weight: weightOf(demand),
      reach: this.#hosts.reachOf(placement, volumes),
      relations: (): Relations => (relations ??= this.#relationsOf(pod)),
      lastWidth: undefined,
    };
  }

  #relationsOf(pod: Pod): Relations {
    const { namespace } = pod;
    const { placement } = pod.traits;
    const [first, ...others] = placement.affinity ?? [];
    return {
      foes: this.#neighbours.foesOf(pod),
      anchors: (first ? this.#neighbours.matching(first, namespace) : []).filter((anchor) =>
        others.every((term) => matchesTerm(term, namespace, anchor)),
      ),
      spread: (placement.spread ?? []).map((rule) => ({
        rule,
        domains: this.#domainsOf(placement, rule),
        counted: this.#neighbours.matching({ selector: rule.selector, namespaces: 'own' }, namespace),
      })),
    };
  }

  /** A node counts for a rule only if it has the keys of all the pod's rules. */
  #domainsOf(placement: Placement, rule: SpreadRule): SpreadScope['domains'] {
    const { topologyKey, honorsNodeAffinity, honorsTaints } = rule;
    const keys = (placement.spread ?? []).map((each) => each.topologyKey);
    const affinity = honorsNodeAffinity && [placement.nodeSelector, placement.nodeAffinity];
    const key = JSON.stringify([topologyKey, keys, affinity, honorsTaints && placement.tolerations]);
    return memo(this.#domains, key, () => {
      const domains = new Map<string, Set<string>>();
      for (const node of this.#cluster.nodes()) {
        const domain = node.labels[topologyKey];
        if (domain === undefined || !keys.every((each) => each in node.labels)) continue;
        if (honorsNodeAffinity && !selectsNode(placement, node)) continue;
        if (honorsTaints && !toleratesNode(placement, node)) continue;
        memo(domains, domain, () => new Set()).add(node.name);
      }
      return domains;
    });
  }
}
