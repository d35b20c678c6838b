import {
  durationProblem,
  isConsolidation,
  isVoluntary,
  LABELS,
  parseDuration,
  type Reason,
  SECOND_MS,
} from '@lastcall/api';
import { FitCheck } from '../fit/index.ts';
import { shrinks } from '../group/shrink.ts';
import { hasDoNotDisrupt, type Node, type Pod, protectionOf, qualifiedName } from '../model/index.ts';
import { needsOf } from '../retire/cast.ts';
import { longestGraceMs, planSchedule } from '../retire/schedule.ts';
import { settlingOf } from './breaker.ts';
import { Budgets, shareOf } from './budgets.ts';
import { closure, freezeAhead } from './calendar.ts';
import { isLeaving } from './census.ts';
import { type Ground, reasonOf, symptomsOf } from './grounds.ts';
import { lifetimeSlots, replacementWaitMs } from './lifetime.ts';
import { type Outlook, Pacing, podsToMove } from './pacing.ts';
import { Patience } from './patience.ts';
import type { Rules } from './rules.ts';
import { holdWait, type Situation } from './situation.ts';
import { counted, type Wait } from './wait.ts';
import type { Work } from './work.ts';

const UNHEALTHY_SHARE = '20%';
/** The usual time from choosing a node to its cordon, with room to spare. */
const START_LAG_MS = 5 * SECOND_MS;

/** `Keep`: consolidation has looked at the node and found it not to be spare, so it is not due. */
export type Verdict = { readonly type: 'Start' } | { readonly type: 'Wait' | 'Keep'; readonly wait: Wait };

function verdictOf(wait: Wait | undefined): Verdict {
  return wait ? { type: 'Wait', wait } : { type: 'Start' };
}

function zoneOf(node: Node | undefined): string | undefined {
  return node && (node.labels[LABELS.zone] ?? '');
}

/** Every limit on the starts of one valid pool. Starts made through `take` count against later ones. */
export class Limits {
  readonly budgets: Budgets;
  readonly patience: Patience;
  /** What closes the pool to voluntary starts now. */
  readonly #closed: Wait | undefined;
  readonly #situation: Situation;
  readonly #rules: Rules;
  readonly #pacing: Pacing;
  readonly #settling: ReturnType<typeof settlingOf>;
  /** Of every pool. */
  readonly #leaving: Set<string>;
  /** A node that is leaving each zone. The zone of a Node that is already gone is unknown. */
  readonly #leavingZones = new Map<string | undefined, string>();
  readonly #unhealthy: number;
  readonly #movesToPack: boolean;
  #inFlight: number;
  #fit: FitCheck | undefined;

  constructor(situation: Situation, rules: Rules) {
    const { input, census, alarm } = situation;
    this.#situation = situation;
    this.#rules = rules;
    this.budgets = new Budgets(rules.budgets, census, situation.starts, alarm);
    this.patience = new Patience(input.pool, alarm);
    this.#closed = closure(rules.windows, rules.freezes, alarm);
    this.#pacing = new Pacing(input.cluster, census, situation.displaced, alarm);
    this.#settling = settlingOf(situation.aftermath, census);
    this.#leaving = new Set(census.nodes.filter((node) => isLeaving(census, node)).map(({ name }) => name));
    for (const { node, nodeName } of census.ownFlights) this.#leavingZones.set(zoneOf(node), nodeName);
    for (const node of census.members) if (isLeaving(census, node)) this.#leavingZones.set(zoneOf(node), node.name);
    this.#unhealthy = census.members.filter((node) => symptomsOf(node, rules.repairs).length > 0).length;
    this.#inFlight = census.ownFlights.length;
    this.#movesToPack = [...census.flights.values()].some(({ reason }) => reason === 'Underutilized');
  }

  /** The nodes that are gone but still have a place in the budgets. */
  get settling(): number {
    return this.#settling.nodes;
  }

  *judge(ground: Ground): Work<Verdict> {
    const { kind, node } = ground;
    const { cooldowns, census } = this.#situation;
    // The cloud does not wait out a cooldown, so only a cancel or a failure of this last start itself puts it off.
    if (kind === 'Maintenance') return verdictOf(this.#staleWait() ?? cooldowns.wait(node, ground.dueAtMs));
    if (kind === 'Unhealthy') return verdictOf(this.#brake(ground) ?? cooldowns.wait(node) ?? this.#epidemicWait());
    // A second record for a node in flight adds no disruption; it only brings a deadline.
    if (census.flights.has(node.name)) return verdictOf(this.#brake(ground) ?? cooldowns.wait(node));

    const pods = this.#podsToMove(node);
    const outlook = yield* this.#pacing.outlook(pods);
    switch (kind) {
      case 'MaxLifetime':
        return verdictOf(this.#brake(ground) ?? cooldowns.wait(node) ?? this.#slotWait() ?? outlook.contention);
      case 'Paced':
        return verdictOf(this.#pacedWait(ground, outlook));
      case 'Drifted':
      case 'Expired':
        return verdictOf(this.#replacingWait(ground, pods, outlook));
      case 'Empty':
      case 'Underutilized': {
        const wait = yield* this.#keep(ground, pods, outlook);
        if (wait) return { type: 'Keep', wait };
        return verdictOf(this.#brake(ground) ?? this.#closed ?? this.#shareWait(ground) ?? outlook.contention);
      }
    }
  }

  /** What forbids repeating a start that the limits have counted already. */
  ban(node: Node, reason: Reason): Wait | undefined {
    if (!isVoluntary(reason) && reason !== 'Manual') return undefined;
    if (this.budgets.forbids(reason)) return this.budgets.wait(reason);
    if (reason === 'Manual') return undefined;
    const freeze = isConsolidation(reason) ? undefined : this.#freezeWait(node, this.#podsToMove(node));
    return this.#voluntaryWait(node) ?? this.#closed ?? freeze;
  }

  take(ground: Ground): void {
    const { node, record } = ground;
    if (this.#situation.census.flights.has(node.name)) return;
    this.budgets.take(node, reasonOf(ground));
    this.#pacing.take(node, this.#podsToMove(node));
    this.#leaving.add(node.name);
    this.#leavingZones.set(zoneOf(node), node.name);
    this.#inFlight += 1;
    if (record ? shrinks(record) : isConsolidation(reasonOf(ground))) this.#situation.groups.shrink(node);
    // The fit check knows of the removals that it passed, and must be told of any other.
    if (ground.kind !== 'Underutilized' && !(ground.kind === 'Empty' && this.#movesToPack)) this.#fit = undefined;
  }

  #podsToMove(node: Node): Pod[] {
    return podsToMove(this.#situation.input.cluster.podsOn(node.name), this.#rules.drainPolicy);
  }

  #staleWait(): Wait | undefined {
    return this.#situation.trip?.reason === 'StaleView' ? this.#breakerWait() : undefined;
  }

  #breakerWait(): Wait | undefined {
    const { trip } = this.#situation;
    return trip && { cause: 'Breaker', message: `the breaker is open: ${trip.message}`, untilMs: trip.untilMs };
  }

  #brake({ kind, node }: Ground): Wait | undefined {
    const { brake, alarm } = this.#situation;
    // Repairing a node that is not Ready takes no capacity away, and may be what closes the breaker.
    const breaker = kind === 'Unhealthy' && !node.ready ? this.#staleWait() : this.#breakerWait();
    return brake ?? holdWait(node, alarm) ?? breaker;
  }

  #epidemicWait(): Wait | undefined {
    const { length } = this.#situation.census.members;
    if (this.#unhealthy <= shareOf(UNHEALTHY_SHARE, length)) return undefined;
    const message = `${this.#unhealthy} of ${length} nodes are unhealthy; repair stops above ${UNHEALTHY_SHARE}`;
    return { cause: 'TooManyUnhealthy', message };
  }

  #slotWait(): Wait | undefined {
    const slots = lifetimeSlots(this.#situation.census);
    if (this.#inFlight < slots) return this.#inFlight + this.settling < slots ? undefined : this.#settling.wait;
    return { cause: 'Budget', message: `maxLifetime retires at most ${counted(slots, 'node')} at once` };
  }

  /** Budgets and zones: the limits that a node shares with the rest of its pool. */
  #shareWait(ground: Ground, others = 0): Wait | undefined {
    const reason = reasonOf(ground);
    const wait = this.budgets.wait(reason, others);
    if (wait) return wait;
    if (this.budgets.wait(reason, others + this.settling)) return this.#settling.wait;
    if (!this.#rules.oneZoneAtATime) return undefined;
    for (const [zone, nodeName] of this.#leavingZones) {
      if (zone === zoneOf(ground.node)) continue;
      return { cause: 'Zone', message: `one zone at a time, and ${nodeName} is leaving${zone ? ` ${zone}` : ''}` };
    }
    return undefined;
  }

  #pacedWait(ground: Ground, { refusal, contention }: Outlook): Wait | undefined {
    const { node, record } = ground;
    const own = record?.spec.terminationGracePeriod;
    const graceMs = own === undefined || durationProblem(own) ? this.#rules.graceMs : parseDuration(own);
    const blocked = Number.isFinite(graceMs) ? this.patience.wait(node, refusal, graceMs) : undefined;
    // The user named this node, so its own state must not keep it out of the budget.
    const share = this.#shareWait(ground, this.budgets.isUsedBy(node) ? -1 : 0);
    return this.#brake(ground) ?? share ?? contention ?? blocked;
  }

  #voluntaryWait(node: Node): Wait | undefined {
    const { cooldowns, groups } = this.#situation;
    if (hasDoNotDisrupt(node)) return { cause: 'DoNotDisrupt', message: 'the node is marked do-not-disrupt' };
    if (node.cordoned) return { cause: 'Cordoned', message: 'someone else has cordoned it' };
    return cooldowns.wait(node) ?? groups.wait(node);
  }

  /** What would hold a drain that has no deadline. */
  #obstacle(pods: readonly Pod[], { refusal }: Outlook): Wait | undefined {
    const { alarm } = this.#situation;
    for (const pod of pods) {
      const protection = protectionOf(pod, this.#rules.drainPolicy, alarm.nowMs);
      if (!protection || !alarm.isBefore(protection.untilMs)) continue;
      const message = `pod ${qualifiedName(pod)} is protected by ${protection.by}`;
      return { cause: 'ProtectedPod', message, untilMs: protection.untilMs };
    }
    return refusal && { cause: 'PodDisruptionBudget', message: refusal.message };
  }

  #replacingWait(ground: Ground, pods: readonly Pod[], outlook: Outlook): Wait | undefined {
    const { node } = ground;
    const { graceMs } = this.#rules;
    const hasDeadline = Number.isFinite(graceMs);
    const obstacle = hasDeadline ? undefined : this.#obstacle(pods, outlook);
    const blocked = hasDeadline ? this.patience.wait(node, outlook.refusal, graceMs) : undefined;
    return (
      this.#brake(ground) ??
      this.#voluntaryWait(node) ??
      (obstacle && { ...obstacle, message: `${obstacle.message}, and the pool has no terminationGracePeriod` }) ??
      this.#closed ??
      this.#freezeWait(node, pods) ??
      this.#shareWait(ground) ??
      outlook.contention ??
      blocked
    );
  }

  #freezeWait(node: Node, pods: readonly Pod[]): Wait | undefined {
    const { input, alarm } = this.#situation;
    const { graceMs, drainPolicy, freezes } = this.#rules;
    if (!Number.isFinite(graceMs)) return undefined;
    const firstMs = (): number => {
      const { workloadsByMs } = planSchedule(0, graceMs, needsOf(input.cluster, node.name, drainPolicy));
      return Math.max(0, workloadsByMs - longestGraceMs(pods));
    };
    return freezeAhead(freezes, alarm, firstMs, START_LAG_MS + replacementWaitMs(input, this.#rules, node) + graceMs);
  }

  *#keep({ kind, node }: Ground, pods: readonly Pod[], outlook: Outlook): Work<Wait | undefined> {
    const { groups, input, alarm } = this.#situation;
    // The fit check counts every node that it passes as leaving, so a held one would keep others in its place.
    const wait =
      holdWait(node, alarm) ??
      this.#voluntaryWait(node) ??
      groups.reservation(node) ??
      groups.shrinkWait(node) ??
      this.#obstacle(pods, outlook);
    // An empty node matters only as the room that a consolidation under way counts on.
    if (wait || (kind === 'Empty' && !this.#movesToPack)) return wait;
    this.#fit ??= new FitCheck(input.cluster, { leaving: this.#leaving, policyOf: () => this.#rules.drainPolicy });
    const fit = yield* this.#fit.tryRemoveInSlices(node);
    return fit.fits ? undefined : { cause: 'DoesNotFit', message: fit.reason };
  }
}
