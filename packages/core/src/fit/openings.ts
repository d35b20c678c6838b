import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { type Host, unmetBy } from './hosts.ts';
import type { Mover, Scene } from './movers.ts';
import { portsClash } from './placement.ts';
import { Spread } from './spread.ts';

/** Only so many of a pod's roomiest hosts are looked at, so that a refusal costs no more in a large cluster. */
const MAX_HOSTS_PER_POD = 256;
/** A guarantee rests on no more open hosts than this, for the same reason. */
export const MAX_OPEN_HOSTS = 64;

interface Domains {
  readonly topologyKey: string;
  readonly values: ReadonlySet<string | undefined>;
}

function domainsOf(topologyKey: string, nodes: readonly (Node | undefined)[]): Domains {
  const values = new Set(nodes.map((node) => node?.labels[topologyKey]));
  values.delete(undefined);
  return { topologyKey, values };
}

/** A fixed phrase, the request that is not met, or the rule whose key the node lacks. Worded only when it is shown. */
type Refusal = string | { readonly name: string } | { readonly topologyKey: string };

function describe(refusal: Refusal): string {
  if (typeof refusal === 'string') return refusal;
  if ('topologyKey' in refusal) return `no label ${refusal.topologyKey}`;
  return refusal.name === 'pods' ? 'too many pods' : `too little ${refusal.name}`;
}

/** The hosts that are open to one mover, given only the pods that do not move. */
export class Openings {
  readonly spread: readonly Spread[];
  /** By topology key, how many other movers would close their whole domain to this one. */
  readonly movingFoes = new Map<string, number>();
  readonly #mover: Mover;
  readonly #leaving: ReadonlySet<string>;
  readonly #forbidden: Domains[] = [];
  /** Undefined when the pod has no affinity, or is the only pod that its affinity selects. */
  readonly #required: readonly Domains[] | undefined;
  readonly #hosts: Host[] = [];
  readonly #refused: Host[] = [];
  #cursor = 0;

  /** `landed` fixes, by UID, where some of the other movers have gone. */
  constructor(mover: Mover, scene: Scene, landed?: ReadonlyMap<string, Node>) {
    const { pod, shape } = mover;
    const { cluster, leaving, movers } = scene;
    const { foes: foesByKey, anchors, spread } = shape.relations();
    this.#mover = mover;
    this.#leaving = leaving;
    this.spread = spread.map((scope) => new Spread(scope, pod, scene, landed));
    for (const [topologyKey, foes] of foesByKey) {
      const nodes: (Node | undefined)[] = [];
      let moving = 0;
      for (const foe of foes) {
        if (!movers.has(foe)) nodes.push(cluster.node(foe.nodeName));
        else if (landed?.has(foe.uid)) nodes.push(landed.get(foe.uid));
        else if (foe.uid !== pod.uid) moving++;
      }
      this.#forbidden.push(domainsOf(topologyKey, nodes));
      if (moving > 0) this.movingFoes.set(topologyKey, moving);
    }
    const stays = (anchor: Pod): boolean => !anchor.deletion && !leaving.has(anchor.nodeName);
    const anchorNodes = anchors.filter(stays).map((anchor) => cluster.node(anchor.nodeName));
    const alone = anchors.length === 1 && anchors[0]?.uid === pod.uid;
    this.#required = alone
      ? undefined
      : shape.placement.affinity?.map(({ topologyKey }) => domainsOf(topologyKey, anchorNodes));
  }

  /** The roomiest `count` open hosts, or as many as there are. */
  first(count = MAX_OPEN_HOSTS): readonly Host[] {
    const { hosts } = this.#mover.shape.reach;
    if (this.#required?.some(({ values }) => values.size === 0)) return [];
    while (this.#hosts.length < count && this.#hosts.length + this.#refused.length < MAX_HOSTS_PER_POD) {
      const host = hosts[this.#cursor++];
      if (!host) break;
      if (this.#leaving.has(host.node.name)) continue;
      if (this.#required?.some(({ topologyKey, values }) => !values.has(host.node.labels[topologyKey]))) continue;
      (this.#refusalOf(host) ? this.#refused : this.#hosts).push(host);
    }
    return this.#hosts.slice(0, count);
  }

  /** Why `first` found nothing. */
  explainNone(): string {
    const counts = new Map<Refusal | undefined, number>();
    for (const why of this.#refused.map((host) => this.#refusalOf(host))) counts.set(why, (counts.get(why) ?? 0) + 1);
    const refusals = [...counts]
      .sort((a, b) => b[1] - a[1])
      .map(([why, count]) => `${why && describe(why)} on ${count}`);
    if (refusals.length > 0) return refusals.join(', ');
    const admitted = this.#mover.shape.reach.hosts.some(({ node }) => !this.#leaving.has(node.name));
    return admitted
      ? 'none is beside a staying pod that its pod affinity asks for'
      : 'none suits its node selector, node affinity, tolerations, volumes and kinds of resource';
  }

  #refusalOf(host: Host): Refusal | undefined {
    const { demand, placement } = this.#mover.shape;
    const { hostPorts, affinity, spread } = placement;
    const unmet = unmetBy(host, demand);
    if (unmet) return unmet;
    const { labels } = host.node;
    if (hostPorts && portsClash(hostPorts, host.ports)) return 'a host port in use';
    for (const { topologyKey, values } of this.#forbidden)
      if (values.has(labels[topologyKey])) return 'pod anti-affinity';
    const lacking = ({ topologyKey }: { topologyKey: string }): boolean => labels[topologyKey] === undefined;
    return affinity?.find(lacking) ?? spread?.find(lacking);
  }
}
