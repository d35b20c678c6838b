import { type LabelSelector, matchesSelector } from '@lastcall/api';
import type { Cluster } from '../model/cluster.ts';
import type { Pod } from '../model/pod.ts';
import { memo } from './memo.ts';
import type { Placement, PodTerm } from './placement.ts';

/** Pods of one namespace that carry the same anti-affinity term. */
interface Repellers {
  readonly term: PodTerm;
  readonly namespace: string;
  readonly pods: readonly Pod[];
}

const UNINDEXED = '';

/** `ownNamespace` is that of the pod that carries the term. */
export function matchesTerm({ selector, namespaces }: PodTerm, ownNamespace: string, pod: Pod): boolean {
  const inScope =
    namespaces === 'all' ||
    (namespaces === 'own' ? pod.namespace === ownNamespace : namespaces.includes(pod.namespace));
  return inScope && selector !== undefined && matchesSelector(selector, pod.labels);
}

/** The labels that a selector insists on, each with the values that it accepts. */
function requiredLabels(selector: LabelSelector): { key: string; values: readonly string[] }[] {
  return [
    ...Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({ key, values: [value] })),
    ...(selector.matchExpressions ?? [])
      .filter(({ operator }) => operator === 'In')
      .map(({ key, values }) => ({ key, values: [...new Set(values)] })),
  ];
}

/** Finds the unfinished pods, bound or not, that a rule concerns, without a pass over the cluster for each rule. */
export class Neighbours {
  readonly #cluster: Cluster;
  readonly #namespaces = new Set<string>();
  readonly #repellers = new Map<string, Repellers[]>();
  readonly #byLabel = new Map<string, Map<string, Pod[]>>();
  readonly #matches = new Map<string, readonly Pod[]>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    const groups = new Map<Placement, Map<string, Pod[]>>();
    for (const nodeName of ['', ...Array.from(cluster.nodes(), (node) => node.name)]) {
      for (const pod of cluster.podsOn(nodeName)) {
        this.#namespaces.add(pod.namespace);
        const { placement } = pod.traits;
        if (!placement.antiAffinity || pod.phase === 'Finished') continue;
        const byNamespace = memo(groups, placement, () => new Map());
        memo(byNamespace, pod.namespace, () => []).push(pod);
      }
    }
    for (const [{ antiAffinity = [] }, byNamespace] of groups) {
      for (const [namespace, pods] of byNamespace) {
        for (const term of antiAffinity) this.#file({ term, namespace, pods });
      }
    }
  }

  matching({ selector, namespaces }: Omit<PodTerm, 'topologyKey'>, ownNamespace: string): readonly Pod[] {
    if (!selector) return [];
    const scope = namespaces === 'own' ? [ownNamespace] : namespaces;
    return memo(this.#matches, JSON.stringify([scope, selector]), () =>
      [...(scope === 'all' ? this.#namespaces : new Set(scope))]
        .flatMap((namespace) => this.#shortlist(namespace, selector))
        .filter((pod) => pod.phase !== 'Finished' && matchesSelector(selector, pod.labels)),
    );
  }

  /** By topology key, the pods that may not share a domain with this one, by its anti-affinity or by theirs. */
  foesOf(pod: Pod): Map<string, Set<Pod>> {
    const foes = new Map<string, Set<Pod>>();
    const add = ({ topologyKey }: PodTerm, pods: readonly Pod[]): void => {
      const known = memo(foes, topologyKey, () => new Set());
      for (const foe of pods) known.add(foe);
    };
    for (const term of pod.traits.placement.antiAffinity ?? []) add(term, this.matching(term, pod.namespace));
    for (const label of [UNINDEXED, ...Object.entries(pod.labels).map(([key, value]) => `${key}=${value}`)]) {
      for (const { term, namespace, pods } of this.#repellers.get(label) ?? []) {
        if (matchesTerm(term, namespace, pod)) add(term, pods);
      }
    }
    return foes;
  }

  #file(repellers: Repellers): void {
    const [required] = requiredLabels(repellers.term.selector ?? {});
    for (const label of required?.values.map((value) => `${required.key}=${value}`) ?? [UNINDEXED]) {
      memo(this.#repellers, label, () => []).push(repellers);
    }
  }

  #shortlist(namespace: string, selector: LabelSelector): readonly Pod[] {
    const [required] = requiredLabels(selector);
    if (!required) return this.#cluster.podsIn(namespace);
    const index = memo(this.#byLabel, `${namespace}/${required.key}`, () => {
      const byValue = new Map<string, Pod[]>();
      for (const pod of this.#cluster.podsIn(namespace)) {
        const value = pod.labels[required.key];
        if (value !== undefined) memo(byValue, value, () => []).push(pod);
      }
      return byValue;
    });
    return required.values.flatMap((value) => index.get(value) ?? []);
  }
}
