import type { DrainPolicy } from '@lastcall/api';
import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import { qualifiedName } from '../model/object.ts';
import type { Pod } from '../model/pod.ts';
import { comesBack, isWaiting, obstacleOf } from './departures.ts';
import { doubtAbout } from './guarantee.ts';
import { Hosts, type Reach } from './hosts.ts';
import { Itinerary, type Move } from './itinerary.ts';
import { type Mover, Movers, type Scene } from './movers.ts';
import { Neighbours } from './neighbours.ts';
import { Shapes } from './shapes.ts';

/** Each removal re-examines every pod that needs a node, so this bounds the cost of a call. */
export const MAX_MOVING_PODS = 1000;

export interface FitOptions {
  /** The names of the nodes that are on their way out, for any reason. */
  readonly leaving: ReadonlySet<string>;
  readonly policyOf?: (node: Node) => DrainPolicy | undefined;
}

export type Fit =
  { readonly fits: true; readonly moves: readonly Move[] } | { readonly fits: false; readonly reason: string };

/** A pod that was not sure of a node before any removal. */
interface Stranded {
  readonly pod: Pod;
  readonly doubt: string;
  /** The hosts that could take it if they were empty. */
  readonly hopes: Reach;
}

interface State {
  readonly shapes: Shapes;
  readonly stranded: readonly Stranded[];
  movers: Movers;
  /** One mover of each shape that is sure of a node, and must remain so. */
  assured: Mover[];
  itinerary: Itinerary;
}

function onePerShape(movers: readonly Mover[]): Mover[] {
  return [...new Map(movers.map((mover) => [mover.shape, mover])).values()];
}

function refusal(pod: Pod, why: string, candidate: Node): Fit {
  const origin = pod.nodeName === '' ? ', which is pending,' : ` from ${pod.nodeName}, which is leaving,`;
  return { fits: false, reason: `pod ${qualifiedName(pod)}${pod.nodeName === candidate.name ? '' : origin} ${why}` };
}

/**
 * Decides which nodes can go without leaving a pod unschedulable. It is cumulative: a node that fits counts as leaving
 * in later calls. It reads the cluster lazily, so make a new one whenever the cluster has changed.
 */
export class FitCheck {
  readonly #cluster: Cluster;
  readonly #policyOf: FitOptions['policyOf'];
  readonly #leaving: Set<string>;
  readonly #neighbours: Neighbours;
  readonly #waiting: readonly Pod[];
  #state: State | undefined;

  constructor(cluster: Cluster, { leaving, policyOf }: FitOptions) {
    this.#cluster = cluster;
    this.#policyOf = policyOf;
    this.#leaving = new Set(leaving);
    // Of the two passes over all pods, this is one; the first `tryRemove` makes the other.
    this.#neighbours = new Neighbours(cluster);
    this.#waiting = [
      ...cluster.podsOn('').filter(isWaiting),
      ...[...leaving].flatMap((name) => cluster.podsOn(name).filter(comesBack)),
    ];
  }

  tryRemove(node: Node): Fit {
    if (this.#leaving.has(node.name)) return { fits: false, reason: 'it is leaving already' };
    if (this.#state?.itinerary.receives(node.name)) {
      return { fits: false, reason: 'it is to receive pods from a node that is leaving' };
    }
    const pods = this.#cluster.podsOn(node.name);
    const policy = this.#policyOf?.(node);
    for (const pod of pods) {
      const obstacle = obstacleOf(this.#cluster, pod, policy);
      if (obstacle) return refusal(pod, obstacle, node);
    }
    const departing = pods.filter(comesBack);
    const moving = (this.#state?.movers.size ?? this.#waiting.length) + departing.length;
    if (moving > MAX_MOVING_PODS) {
      return { fits: false, reason: `${moving} pods would need a node at once, and the limit is ${MAX_MOVING_PODS}` };
    }
    this.#state ??= this.#begin();
    this.#leaving.add(node.name);
    const fit = this.#move(node, departing, this.#state);
    if (!fit.fits) this.#leaving.delete(node.name);
    return fit;
  }

  #sceneOf(movers: Movers): Scene {
    return { cluster: this.#cluster, leaving: this.#leaving, movers };
  }

  #begin(): State {
    const shapes = new Shapes(this.#cluster, new Hosts(this.#cluster, this.#leaving), this.#neighbours);
    const hopesOf = ({ shape }: Mover): Reach => shape.reach.largeEnoughFor(shape.placement.requests);
    // A pod that no host could ever take competes with none.
    const waiting = this.#waiting
      .map((pod) => ({ pod, shape: shapes.of(pod) }))
      .filter((mover) => hopesOf(mover).hosts.length > 0);
    const movers = new Movers(waiting);
    const assured: Mover[] = [];
    const stranded = new Map<Reach, Stranded>();
    for (const mover of onePerShape(waiting)) {
      const doubt = doubtAbout(mover, this.#sceneOf(movers));
      if (doubt) stranded.set(hopesOf(mover), { pod: mover.pod, doubt, hopes: hopesOf(mover) });
      else assured.push(mover);
    }
    return { shapes, stranded: [...stranded.values()], movers, assured, itinerary: new Itinerary() };
  }

  /** Changes `state` only if everything fits. */
  #move(node: Node, departing: readonly Pod[], state: State): Fit {
    const own = departing.map((pod) => ({ pod, shape: state.shapes.of(pod) }));
    // A stranded pod keeps only the nodes that it competes with, or one bad manifest would stop every pool.
    const rival = state.stranded.find(
      ({ hopes }) => hopes.includes(node.name) || own.some(({ shape }) => shape.reach.overlaps(hopes)),
    );
    if (rival) return refusal(rival.pod, rival.doubt, node);

    const scene = this.#sceneOf(state.movers.with(own));
    const assured = onePerShape([...own, ...state.assured]);
    for (const mover of assured) {
      const doubt = doubtAbout(mover, scene);
      if (!doubt) continue;
      // The pod with the least to spare is likely to refuse the next candidate too, so it is asked first.
      if (state.assured.includes(mover)) state.assured = [mover, ...state.assured.filter((other) => other !== mover)];
      return refusal(mover.pod, doubt, node);
    }

    const itinerary = state.itinerary.copy();
    const moves: Move[] = [];
    for (const mover of own) {
      const move = itinerary.place(mover, scene);
      if (!move) return refusal(mover.pod, 'has no node that its topology spread is sure to allow', node);
      moves.push(move);
    }
    Object.assign(state, { movers: scene.movers, assured, itinerary });
    return { fits: true, moves };
  }
}
