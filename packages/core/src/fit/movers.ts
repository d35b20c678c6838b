import type { Cluster } from '../model/cluster.ts';
import type { Pod } from '../model/pod.ts';
import type { Reach } from './hosts.ts';
import { memo } from './memo.ts';
import { portsClash } from './placement.ts';
import { addResources, type Resources } from './resources.ts';
import type { Shape } from './shapes.ts';

export interface Mover {
  readonly pod: Pod;
  readonly shape: Shape;
}

/** What the other movers could take from one pod's hosts. */
export interface Rivals {
  readonly total: Resources;
  /** No rival asks for more than this of any resource. */
  readonly largest: Resources;
  /** The sum of each rival's largest share of `scale`. */
  readonly weight: number;
  readonly portClashes: number;
}

interface Load {
  readonly total: Record<string, number>;
  /** The two largest requests, so that a pod can leave itself out. */
  readonly top: Record<string, [number, number]>;
  weight: number;
}

/** The pods that need a node. Adding gives a new value, so a refused candidate leaves no trace. */
export class Movers {
  readonly scale: Resources;
  readonly #all: readonly Mover[];
  readonly #uids: ReadonlySet<string>;
  readonly #loads = new Map<Reach, Load>();

  constructor(scale: Resources, all: readonly Mover[]) {
    this.scale = scale;
    this.#all = all;
    this.#uids = new Set(all.map(({ pod }) => pod.uid));
  }

  get size(): number {
    return this.#all.length;
  }

  has(pod: Pod): boolean {
    return this.#uids.has(pod.uid);
  }

  with(more: readonly Mover[]): Movers {
    return new Movers(this.scale, [...this.#all, ...more]);
  }

  /** For a mover that has at least one host. */
  rivalsOf({ pod, shape: { reach, placement } }: Mover): Rivals {
    const { requests, hostPorts } = placement;
    const { total, top, weight } = memo(this.#loads, reach, () => this.#loadOn(reach));
    const largest: Record<string, number> = {};
    for (const name in requests) {
      const [first = 0, second = 0] = top[name] ?? [];
      largest[name] = first === requests[name] ? second : first;
    }
    const clashes = ({ pod: other, shape }: Mover): boolean =>
      other !== pod && portsClash(hostPorts, shape.placement.hostPorts) && shape.reach.overlaps(reach);
    return {
      total: addResources({ ...total }, requests, -1),
      largest,
      weight: Math.max(0, weight - this.#weightOf(requests)),
      portClashes: hostPorts ? this.#all.filter(clashes).length : 0,
    };
  }

  #weightOf(requests: Resources): number {
    let weight = 0;
    for (const name in requests) weight = Math.max(weight, (requests[name] ?? 0) / (this.scale[name] ?? 1));
    return weight;
  }

  #loadOn(reach: Reach): Load {
    const load: Load = { total: {}, top: {}, weight: 0 };
    for (const { shape } of this.#all) {
      if (!shape.reach.overlaps(reach)) continue;
      const { requests } = shape.placement;
      addResources(load.total, requests);
      load.weight += this.#weightOf(requests);
      for (const name in requests) {
        const amount = requests[name] ?? 0;
        const [first, second] = load.top[name] ?? [0, 0];
        if (amount > second) load.top[name] = amount > first ? [amount, first] : [first, amount];
      }
    }
    return load;
  }
}

/** The cluster as it would be with one more node leaving. */
export interface Scene {
  readonly cluster: Cluster;
  readonly leaving: ReadonlySet<string>;
  readonly movers: Movers;
}
