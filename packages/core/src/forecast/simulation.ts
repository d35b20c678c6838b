import { FINALIZER, isFinal, type NodeDisruption } from '@lastcall/api';
import { type Disruption, isActive, type MemoryCluster, projectDisruption } from '../model/index.ts';
import { decide } from '../retire/decide.ts';
import type { Effect, Outcome } from '../retire/effects.ts';
import { guardNode } from '../retire/guard.ts';
import { Journal } from '../retire/journal.ts';
import { DEFAULT_ORPHAN_GRACE_MS, type RetireSettings } from '../retire/pass.ts';
import { inTurn, Triggers } from '../retire/triggers.ts';
import { Agenda } from './agenda.ts';
import { type Assumptions, DEFAULT_ASSUMPTIONS } from './assumptions.ts';
import { HeldProbes } from './held-probes.ts';
import { SimulatedApi } from './sim-api.ts';
import { simulateBudgets } from './sim-budgets.ts';
import { SIMULATED_CLUSTER_NAME, SimulatedCloud } from './sim-cloud.ts';
import { SimulatedPods } from './sim-pods.ts';
import { World } from './world.ts';

/** Far more than a drain takes. */
const MOST_STEPS = { base: 50_000, perPod: 100 };

/** How a call goes: after how long it takes effect, and whether it, or for `Force` its eviction, fails instead. */
export interface CallFate {
  readonly delayMs: number;
  readonly fails: boolean;
}

export interface SimulationOptions {
  readonly nowMs: number;
  readonly assumptions?: Partial<Assumptions>;
  readonly self?: RetireSettings['self'];
  /** Default: every call succeeds at once. */
  readonly fateOf?: (effect: Effect) => CallFate;
  /** Leaves out the repeats of a refused eviction while nothing changes, so that a wait of weeks costs nothing. */
  readonly skipsProbes?: boolean;
}

/**
 * The controller's own decisions, run on a virtual clock against a model of Kubernetes and the cloud. It changes the
 * cluster that it is given. Make further changes through `world`, so that they are noticed.
 */
export class Simulation {
  readonly world: World;
  readonly pods: SimulatedPods;
  readonly api: SimulatedApi;
  readonly cloud: SimulatedCloud;
  readonly #options: SimulationOptions;
  readonly #triggers: Triggers;
  readonly #journals = new Map<string, Journal>();
  /** For each node, when it is next looked at. */
  readonly #due = new Map<string, number>();
  readonly #probes: HeldProbes | undefined;
  #downUntilMs = 0;

  constructor(cluster: MemoryCluster, options: SimulationOptions) {
    this.#options = options;
    this.world = new World(cluster, new Agenda(options.nowMs), { ...DEFAULT_ASSUMPTIONS, ...options.assumptions });
    simulateBudgets(this.world);
    this.pods = new SimulatedPods(this.world);
    this.api = new SimulatedApi(this.world, this.pods);
    this.cloud = new SimulatedCloud(this.world, this.pods);
    this.#probes = options.skipsProbes ? new HeldProbes(this.world) : undefined;
    this.#triggers = new Triggers(cluster);
    this.world.subscribe((change) => {
      for (const nodeName of this.#triggers.nodesFor(change)) this.#lookAt(nodeName, this.nowMs);
    });
    this.restart(0);
  }

  get nowMs(): number {
    return this.world.agenda.nowMs;
  }

  /** Creates a NodeDisruption, and returns its name. */
  create({ metadata, spec }: NodeDisruption): string {
    const serial = this.world.serial();
    const name = metadata.name ?? `${metadata.generateName ?? ''}${serial}`;
    const record = projectDisruption({ metadata: { ...metadata, name, uid: this.world.newUID() }, spec });
    this.world.put('disruptions', { ...record, createdAtMs: this.nowMs });
    return name;
  }

  /** The controller crashes, forgets all that it did not store, and comes back after `downMs`. */
  restart(downMs: number): void {
    this.#journals.clear();
    this.#downUntilMs = this.nowMs + downMs;
    for (const nodeName of this.#triggers.everyNode()) this.#lookAt(nodeName, this.nowMs);
  }

  /** Advances the clock to `untilMs`, or until `isDone`. */
  run(untilMs: number, isDone?: () => boolean): void {
    this.world.agenda.run(untilMs, isDone);
  }

  /** Runs until nothing is left to happen. A call that would be retried for ever is given up on. */
  runToRest(): void {
    let steps = MOST_STEPS.base + MOST_STEPS.perPod * this.world.cluster.tables.pods.values().length;
    this.run(Number.POSITIVE_INFINITY, () => --steps < 0);
  }

  #lookAt(nodeName: string, wantedAtMs: number): void {
    const atMs = Math.max(wantedAtMs, this.#downUntilMs);
    if (atMs >= (this.#due.get(nodeName) ?? Number.POSITIVE_INFINITY)) return;
    this.#due.set(nodeName, atMs);
    this.world.agenda.at(atMs, () => {
      if (this.#due.get(nodeName) !== atMs) return;
      this.#due.delete(nodeName);
      if (this.nowMs < this.#downUntilMs) this.#lookAt(nodeName, this.nowMs);
      else this.#reconcile(nodeName);
    });
  }

  #reconcile(nodeName: string): void {
    const { cluster } = this.world;
    const node = cluster.node(nodeName);
    const action = node && guardNode(cluster, node);
    if (action?.type === 'CreateRecord') this.create(action.record);
    else if (node && action) this.api.patchNode(node, action.patch);
    const topics = inTurn(cluster.disruptionsOf(nodeName)).flatMap((record) => [...this.#step(record)]);
    this.#triggers.follow(nodeName, new Set(topics));
  }

  #step(record: Disruption): ReadonlySet<string> {
    const { world, nowMs } = this;
    const journal = this.#journals.get(record.uid) ?? new Journal();
    const settings = {
      clusterName: SIMULATED_CLUSTER_NAME,
      orphanGraceMs: DEFAULT_ORPHAN_GRACE_MS,
      self: this.#options.self,
    };
    const decision = decide({ record, cluster: world.cluster, journal, settings, nowMs });
    const { status } = decision;
    journal.punctuality = decision.punctuality;
    if (isFinal(status.phase)) this.#journals.delete(record.uid);
    else this.#journals.set(record.uid, journal);

    if (isActive(record) && JSON.stringify(status) !== JSON.stringify(record.status)) {
      world.put('disruptions', { ...record, status, finalizers: decision.record === 'pinned' ? [FINALIZER] : [] });
    } else if (decision.record === 'expired' || (record.deleted && decision.record === 'free')) {
      world.remove('disruptions', record);
    }
    for (const effect of decision.effects) this.#launch(record, journal, effect);
    this.#lookAt(record.spec.nodeName, decision.wakeAtMs);
    return decision.interests;
  }

  #launch(record: Disruption, journal: Journal, effect: Effect): void {
    const { delayMs, fails } = this.#options.fateOf?.(effect) ?? { delayMs: 0, fails: false };
    const answer = (outcome: Outcome): void => {
      journal.finish(effect, outcome, this.nowMs);
      this.#lookAt(record.spec.nodeName, this.nowMs);
    };
    journal.start(effect, this.nowMs);
    if (this.#probes?.hold(effect, journal.last(effect.key)?.outcome, answer)) return;
    this.world.agenda.after(delayMs, () => {
      if (fails && effect.type !== 'Evict' && effect.type !== 'Force') answer({ type: 'Failed', message: 'no answer' });
      else if ('instanceId' in effect) this.cloud.carryOut(effect, journal.last(effect.key)?.outcome, answer);
      else answer(this.api.carryOut(effect, fails));
    });
  }
}
