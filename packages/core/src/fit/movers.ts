import type { Cluster } from '../model/cluster.ts';
import type { Pod } from '../model/pod.ts';
import type { Reach } from './hosts.ts';
import { memo } from './memo.ts';
import { portsClash } from './placement.ts';
import type { Shape } from './shapes.ts';

export interface Mover {
  readonly pod: Pod;
  readonly shape: Shape;
}

/** What the other movers could take from one pod's hosts. The arrays go by resource number. */
export interface Rivals {
  readonly count: number;
  readonly total: readonly number[];
  /** No rival asks for more than this. */
  readonly largest: readonly number[];
  readonly weight: number;
  readonly portClashes: number;
}

interface Load {
  count: number;
  weight: number;
  readonly total: number[];
  readonly largest: number[];
  /** So that the largest pod can leave itself out. */
  readonly secondLargest: number[];
}

const NO_LOAD: Load = { count: 0, weight: 0, total: [], largest: [], secondLargest: [] };

/** The pods that need a node. A candidate's pods are laid over the rest, so a refusal is cheap and leaves no trace. */
export class Movers {
  readonly #own: readonly Mover[];
  readonly #base: Movers | undefined;
  readonly #loads = new Map<Reach, Load>();
  #uids: ReadonlySet<string> | undefined;

  constructor(own: readonly Mover[], base?: Movers) {
    this.#own = own;
    this.#base = base;
  }

  get all(): readonly Mover[] {
    return this.#base ? [...this.#base.all, ...this.#own] : this.#own;
  }

  get count(): number {
    return this.#own.length + (this.#base?.count ?? 0);
  }

  has(pod: Pod): boolean {
    this.#uids ??= new Set(this.#own.map((mover) => mover.pod.uid));
    return this.#uids.has(pod.uid) || (this.#base?.has(pod) ?? false);
  }

  /** For a mover that has at least one host. */
  rivalsOf({ pod, shape: { reach, demand, weight, placement } }: Mover): Rivals {
    const load = this.#loadOn(reach);
    const [total, largest] = [[...load.total], [...load.largest]];
    for (const { resource, amount } of demand) {
      total[resource] = (total[resource] ?? 0) - amount;
      if (largest[resource] === amount) largest[resource] = load.secondLargest[resource] ?? 0;
    }
    const clashes = ({ pod: other, shape }: Mover): boolean =>
      other !== pod && portsClash(placement.hostPorts, shape.placement.hostPorts) && shape.reach.overlaps(reach);
    return {
      count: load.count - 1,
      total,
      largest,
      weight: Math.max(0, load.weight - weight),
      portClashes: placement.hostPorts ? this.all.filter(clashes).length : 0,
    };
  }

  #loadOn(reach: Reach): Load {
    return memo(this.#loads, reach, () => this.#addUp(reach));
  }

  #addUp(reach: Reach): Load {
    const base = this.#base ? this.#base.#loadOn(reach) : NO_LOAD;
    const load = {
      ...base,
      total: [...base.total],
      largest: [...base.largest],
      secondLargest: [...base.secondLargest],
    };
    const { total, largest, secondLargest } = load;
    for (const { shape } of this.#own) {
      if (!shape.reach.overlaps(reach)) continue;
      load.count++;
      load.weight += shape.weight;
      for (const { resource, amount } of shape.demand) {
        total[resource] = (total[resource] ?? 0) + amount;
        secondLargest[resource] = Math.max(secondLargest[resource] ?? 0, Math.min(largest[resource] ?? 0, amount));
        largest[resource] = Math.max(largest[resource] ?? 0, amount);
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
