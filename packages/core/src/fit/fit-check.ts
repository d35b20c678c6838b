import type { DrainPolicy } from '@lastcall/api';
import { finish, type Work } from '../fleet/work.ts';
import type { Cluster } from '../model/cluster.ts';
import type { Node } from '../model/node.ts';
import { qualifiedName } from '../model/object.ts';
import type { Pod } from '../model/pod.ts';
import { comesBack, isWaiting, obstacleOf } from './departures.ts';
import { doubtAbout } from './guarantee.ts';
import { Hosts, type Reach, type Vacancy, vacancyOf } from './hosts.ts';
import { Itinerary, type Move } from './itinerary.ts';
import { type Mover, Movers, type Scene } from './movers.ts';
import { Neighbours } from './neighbours.ts';
import { type Shape, Shapes } from './shapes.ts';

/** Each removal re-examines every pod that needs a node, so this bounds the cost of a call. */
export const MAX_MOVING_PODS = 1000;

const NODES_PER_SLICE = 50;
const PODS_PER_SLICE = 25;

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
  /** The one of those that last kept a node. */
  tightest?: Mover;
  itinerary: Itinerary;
}

function* moversOf(pods: readonly Pod[], shapes: Shapes): Work<Mover[]> {
  const movers: Mover[] = [];
  for (const pod of pods) {
    if (movers.length % PODS_PER_SLICE === 0) yield;
    movers.push({ pod, shape: shapes.of(pod) });
  }
  return movers;
}

function onePerShape(movers: readonly Mover[]): Mover[] {
  const byShape = new Map<Shape, Mover>();
  for (const mover of movers) byShape.set(mover.shape, mover);
  return [...byShape.values()];
}

function refusal(pod: Pod, why: string, candidate: Node): Fit {
  const origin = pod.nodeName === '' ? ', which is pending,' : ` from ${pod.nodeName}, which is leaving,`;
  return { fits: false, reason: `pod ${qualifiedName(pod)}${pod.nodeName === candidate.name ? '' : origin} ${why}` };
}

/**
 * Decides which nodes can go without leaving a pod unschedulable. It is cumulative: a node that fits counts as leaving
 * in later calls. It keeps what it has read of the cluster, so one serves a single round of choosing.
 */
export class FitCheck {
  readonly #cluster: Cluster;
  readonly #policyOf: FitOptions['policyOf'];
  readonly #leaving: Set<string>;
  #waiting: readonly Pod[] | undefined;
  #state: State | undefined;

  constructor(cluster: Cluster, { leaving, policyOf }: FitOptions) {
    this.#cluster = cluster;
    this.#policyOf = policyOf;
    this.#leaving = new Set(leaving);
  }

  tryRemove(node: Node): Fit {
    return finish(this.tryRemoveInSlices(node));
  }

  /** For a caller that must not block. One call must finish before the next begins. */
  *tryRemoveInSlices(node: Node): Work<Fit> {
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
    this.#waiting ??= [
      ...this.#cluster.podsOn('').filter(isWaiting),
      ...[...this.#leaving].flatMap((name) => this.#cluster.podsOn(name).filter(comesBack)),
    ];
    const moving = (this.#state?.movers.count ?? this.#waiting.length) + departing.length;
    if (moving > MAX_MOVING_PODS) {
      return { fits: false, reason: `${moving} pods would need a node at once, and the limit is ${MAX_MOVING_PODS}` };
    }
    this.#state ??= yield* this.#begin(this.#waiting);
    this.#leaving.add(node.name);
    const fit = yield* this.#move(node, departing, this.#state);
    if (!fit.fits) this.#leaving.delete(node.name);
    return fit;
  }

  #sceneOf(movers: Movers): Scene {
    return { cluster: this.#cluster, leaving: this.#leaving, movers };
  }

  /** The one pass over all pods. */
  *#survey(): Work<Shapes> {
    const neighbours = new Neighbours();
    const vacancies: Vacancy[] = [];
    const survey = (nodeName: string): Pod[] => {
      const pods = this.#cluster.podsOn(nodeName).filter(({ phase }) => phase !== 'Finished');
      for (const pod of pods) neighbours.add(pod);
      return pods;
    };
    survey('');
    for (const [index, node] of [...this.#cluster.nodes()].entries()) {
      const pods = survey(node.name);
      const stays = node.deletedAtMs === undefined && !this.#leaving.has(node.name);
      if (stays && node.ready && !node.cordoned) vacancies.push(vacancyOf(node, pods));
      if (index % NODES_PER_SLICE === 0) yield;
    }
    yield;
    return new Shapes(this.#cluster, new Hosts(vacancies), neighbours);
  }

  *#begin(waitingPods: readonly Pod[]): Work<State> {
    const shapes = yield* this.#survey();
    const hopesOf = ({ shape }: Mover): Reach => shape.reach.largeEnoughFor(shape.placement.requests);
    // A pod that no host could ever take competes with none.
    const waiting = (yield* moversOf(waitingPods, shapes)).filter((mover) => hopesOf(mover).hosts.length > 0);
    const movers = new Movers(waiting);
    const assured: Mover[] = [];
    const stranded = new Map<Reach, Stranded>();
    for (const [index, mover] of onePerShape(waiting).entries()) {
      const doubt = doubtAbout(mover, this.#sceneOf(movers));
      if (doubt) stranded.set(hopesOf(mover), { pod: mover.pod, doubt, hopes: hopesOf(mover) });
      else assured.push(mover);
      if (index % PODS_PER_SLICE === 0) yield;
    }
    return { shapes, stranded: [...stranded.values()], movers, assured, itinerary: new Itinerary() };
  }

  /** Changes `state` only if everything fits. */
  *#move(node: Node, departing: readonly Pod[], state: State): Work<Fit> {
    const own = yield* moversOf(departing, state.shapes);
    // A stranded pod keeps only the nodes that it competes with, or one bad manifest would stop every pool.
    const rival = state.stranded.find(
      ({ hopes }) => hopes.includes(node.name) || own.some(({ shape }) => shape.reach.overlaps(hopes)),
    );
    if (rival) return refusal(rival.pod, rival.doubt, node);

    const scene = this.#sceneOf(new Movers(own, state.movers));
    // Those likeliest to refuse are asked first: the pod that kept the last node, and the largest of this one.
    const largestFirst = onePerShape(own).sort((a, b) => b.shape.weight - a.shape.weight);
    const asked = (state.tightest ? [state.tightest] : []).concat(largestFirst, state.assured);
    for (const [index, mover] of asked.entries()) {
      const doubt = doubtAbout(mover, scene);
      if (doubt && !own.includes(mover)) state.tightest = mover;
      if (doubt) return refusal(mover.pod, doubt, node);
      if (index % PODS_PER_SLICE === 0) yield;
    }

    const itinerary = state.itinerary.copy();
    const moves: Move[] = [];
    for (const mover of own) {
      const move = itinerary.place(mover, scene);
      if (!move) return refusal(mover.pod, 'has no node that its topology spread is sure to allow', node);
      moves.push(move);
      if (moves.length % PODS_PER_SLICE === 0) yield;
    }
    Object.assign(state, { movers: new Movers(scene.movers.all), assured: onePerShape(asked), itinerary });
    return { fits: true, moves };
  }
}
