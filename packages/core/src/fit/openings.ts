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

/** What anti-affinity, the mover's own or that of others, does to it. */
interface Enmity {
  readonly forbidden: readonly Domains[];
  readonly movingFoes: ReadonlyMap<string, number>;
}

function enmityOf({ pod, shape }: Mover, { cluster, movers }: Scene, landed?: ReadonlyMap<string, Node>): Enmity {
  const movingFoes = new Map<string, number>();
  const forbidden = shape.relations().foes.map(({ topologyKey, pods }) => {
    const nodes: (Node | undefined)[] = [];
    let moving = 0;
    for (const foe of pods) {
      if (!movers.has(foe)) nodes.push(cluster.node(foe.nodeName));
      else if (landed?.has(foe.uid)) nodes.push(landed.get(foe.uid));
      else if (foe.uid !== pod.uid) moving++;
    }
    if (moving > 0) movingFoes.set(topologyKey, moving);
    return domainsOf(topologyKey, nodes);
  });
  return { forbidden, movingFoes };
}

/** Undefined when the pod has no affinity, or is the only pod that its affinity selects. */
function requiredDomains({ pod, shape }: Mover, { cluster, leaving }: Scene): Domains[] | undefined {
  const { affinity } = shape.placement;
  if (!affinity) return undefined;
  const { anchors } = shape.relations();
  if (anchors.length === 1 && anchors[0]?.uid === pod.uid) return undefined;
  const stays = (anchor: Pod): boolean => !anchor.deletion && !leaving.has(anchor.nodeName);
  const nodes = anchors.filter(stays).map((anchor) => cluster.node(anchor.nodeName));
  return affinity.map(({ topologyKey }) => domainsOf(topologyKey, nodes));
}

function isOutside(required: readonly Domains[], { node }: Host): boolean {
  return required.some(({ topologyKey, values }) => !values.has(node.labels[topologyKey]));
}

function firstLacking(rules: readonly { readonly topologyKey: string }[], { node }: Host): Refusal | undefined {
  return rules.find(({ topologyKey }) => node.labels[topologyKey] === undefined);
}

/**
 * The hosts that are open to one mover, given only the pods that do not move. Its foes and spread are looked into only
 * once some host has room, so the scene must not change while this is in use.
 */
export class Openings {
  readonly #mover: Mover;
  readonly #scene: Scene;
  readonly #landed: ReadonlyMap<string, Node> | undefined;
  readonly #required: readonly Domains[] | undefined;
  readonly #hosts: Host[] = [];
  /** How many hosts each has closed. */
  readonly #refusals = new Map<Refusal, number>();
  #enmity: Enmity | undefined;
  #tried = 0;
  #cursor = 0;

  /** `landed` fixes, by UID, where some of the other movers have gone. */
  constructor(mover: Mover, scene: Scene, landed?: ReadonlyMap<string, Node>) {
    this.#mover = mover;
    this.#scene = scene;
    this.#landed = landed;
    this.#required = requiredDomains(mover, scene);
  }

  spread(): Spread[] {
    const { pod, shape } = this.#mover;
    return shape.relations().spread.map((scope) => new Spread(scope, pod, this.#scene, this.#landed));
  }

  /** By topology key, how many other movers would close their whole domain to this one. */
  movingFoes(): ReadonlyMap<string, number> {
    return this.#foes().movingFoes;
  }

  /** The roomiest `count` open hosts, or as many as there are. */
  first(count = MAX_OPEN_HOSTS): readonly Host[] {
    const { hosts } = this.#mover.shape.reach;
    if (this.#required?.some(({ values }) => values.size === 0)) return [];
    while (this.#hosts.length < count && this.#tried < MAX_HOSTS_PER_POD) {
      const host = hosts[this.#cursor++];
      if (!host) break;
      if (this.#scene.leaving.has(host.node.name) || (this.#required && isOutside(this.#required, host))) continue;
      this.#tried++;
      const refusal = this.#refusalOf(host);
      if (refusal) this.#refusals.set(refusal, (this.#refusals.get(refusal) ?? 0) + 1);
      else this.#hosts.push(host);
    }
    return this.#hosts.slice(0, count);
  }

  /** Why `first` found nothing. */
  explainNone(): string {
    const refusals = [...this.#refusals]
      .sort((a, b) => b[1] - a[1])
      .map(([why, count]) => `${describe(why)} on ${count}`);
    if (refusals.length > 0) return refusals.join(', ');
    const admitted = this.#mover.shape.reach.hosts.some(({ node }) => !this.#scene.leaving.has(node.name));
    return admitted
      ? 'none is beside a staying pod that its pod affinity asks for'
      : 'none suits its node selector, node affinity, tolerations, volumes and kinds of resource';
  }

  #foes(): Enmity {
    this.#enmity ??= enmityOf(this.#mover, this.#scene, this.#landed);
    return this.#enmity;
  }

  #refusalOf(host: Host): Refusal | undefined {
    const { demand, placement } = this.#mover.shape;
    const { hostPorts, affinity, spread } = placement;
    const unmet = unmetBy(host, demand);
    if (unmet) return unmet;
    const { labels } = host.node;
    if (hostPorts && portsClash(hostPorts, host.ports)) return 'a host port in use';
    for (const { topologyKey, values } of this.#foes().forbidden)
      if (values.has(labels[topologyKey])) return 'pod anti-affinity';
    return (affinity && firstLacking(affinity, host)) ?? (spread && firstLacking(spread, host));
  }
}
