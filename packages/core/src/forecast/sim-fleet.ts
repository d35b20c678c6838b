import { SECOND_MS } from '@lastcall/api';
import type { CloudFacts } from '../cloud/index.ts';
import {
  choose,
  type FleetEffect,
  type PoolDecision,
  type StartEffect,
  taintsWhenDue,
  type Wait,
  Witness,
} from '../fleet/index.ts';
import { type Change, type Disruption, isSameJson, type Pool } from '../model/index.ts';
import type { Simulation } from './simulation.ts';

/** Changes that come this close together share one decision. */
const DEBOUNCE_MS = SECOND_MS;

export interface FleetStart {
  readonly atMs: number;
  readonly pool: string;
  readonly record: Disruption;
  readonly why: string;
  /** The last thing that held the node back. */
  readonly waitedFor: Wait | undefined;
}

export interface FleetOptions {
  readonly cloud?: CloudFacts;
  /** Called before the new record's first decision. */
  readonly onStart?: (start: FleetStart) => void;
}

/** Runs the controller's choosing for every pool of a simulation, from now until `stop`. */
export class SimulatedFleet {
  readonly starts: FleetStart[] = [];
  /** The latest of each pool, by its name. */
  readonly decisions = new Map<string, PoolDecision>();
  /** How many nodes and records the decisions have looked at in all, which is what a long run costs. */
  effort = 0;
  readonly #simulation: Simulation;
  readonly #options: FleetOptions;
  readonly #witness = new Witness(0);
  #dueAtMs = Number.POSITIVE_INFINITY;
  #stopped = false;

  constructor(simulation: Simulation, options: FleetOptions = {}) {
    this.#simulation = simulation;
    this.#options = options;
    simulation.world.subscribe((change) => this.#decideAt(simulation.nowMs + this.#delayAfter(change)));
    this.#decideAt(simulation.nowMs);
  }

  stop(): void {
    this.#stopped = true;
  }

  #delayAfter({ kind, before, after }: Change): number {
    const { nowMs } = this.#simulation;
    switch (kind) {
      case 'nodes':
        return DEBOUNCE_MS;
      case 'pools':
        return before?.spec === after?.spec && before?.annotations === after?.annotations ? Infinity : DEBOUNCE_MS;
      case 'disruptions':
        this.#witness.sawRecord(before, after, nowMs);
        return after && before?.status.phase !== after.status.phase ? DEBOUNCE_MS : Infinity;
      case 'pods':
      case 'pdbs': {
        const moved = kind === 'pods' && this.#witness.sawPod(before, after, nowMs);
        return moved || [...this.decisions.values()].some(({ podsCould }) => podsCould !== 'Nothing')
          ? DEBOUNCE_MS
          : Infinity;
      }
      default:
        return Infinity;
    }
  }

  #decideAt(atMs: number): void {
    if (atMs >= this.#dueAtMs) return;
    this.#dueAtMs = atMs;
    const { agenda, cluster } = this.#simulation.world;
    agenda.at(atMs, () => {
      if (this.#dueAtMs !== atMs || this.#stopped) return;
      this.#dueAtMs = Number.POSITIVE_INFINITY;
      this.#witness.forget(cluster, agenda.nowMs);
      for (const pool of cluster.pools()) this.#decide(pool);
    });
  }

  #decide(pool: Pool): void {
    const { world, nowMs } = this.#simulation;
    const decision = choose({
      cluster: world.cluster,
      pool,
      nowMs,
      cloud: this.#options.cloud,
      history: this.#witness,
    });
    if (!isSameJson(pool.status, decision.status)) world.put('pools', { ...pool, status: decision.status });
    for (const effect of decision.effects) this.#carryOut(pool, effect);
    this.decisions.set(pool.name, decision);
    this.effort += decision.nodes.length + world.cluster.disruptions().length + 1;
    this.#decideAt(decision.wakeAtMs);
  }

  #carryOut(pool: Pool, effect: FleetEffect): void {
    const { api, nowMs } = this.#simulation;
    if (effect.type === 'Taint') {
      api.patchNode(effect.node, { spec: { taints: taintsWhenDue(effect.node, effect.due) } });
      return;
    }
    const record = this.#start(effect);
    if (!record) return;
    const standing = this.decisions.get(pool.name)?.nodes.find(({ nodeName }) => nodeName === effect.node.name);
    const waitedFor = standing?.state === 'Waiting' ? standing.wait : undefined;
    const start = { atMs: nowMs, pool: pool.name, record, why: effect.why, waitedFor };
    this.starts.push(start);
    this.#options.onStart?.(start);
  }

  #start(effect: StartEffect): Disruption | undefined {
    const { world, nowMs } = this.#simulation;
    if (effect.type === 'Admit') return world.put('disruptions', { ...effect.record, admittedAtMs: nowMs });
    return world.cluster.tables.disruptions.get(this.#simulation.create(effect.manifest));
  }
}
