import {
  type Blocker,
  type Claim,
  type DrainPolicy,
  MINUTE_MS,
  type NodeDisruptionStatus,
  type Phase,
  type Reason,
  SECOND_MS,
  toMs,
  toTime,
  withCondition,
} from '@lastcall/api';
import type { Cluster, Disruption, Hold, Node, Pod } from '../model/index.ts';
import type { Effect } from './effects.ts';
import type { Call, Journal } from './journal.ts';
import type { Finding } from './machine.ts';
import { claimOf, type Mark } from './marks.ts';
import { Roster } from './roster.ts';
import { NO_DEADLINE, type Schedule } from './schedule.ts';

/** For forecasts. The flag of `run` repeats it, because `--help` may load none of this. */
export const DEFAULT_ORPHAN_GRACE_MS = 5 * MINUTE_MS;

export interface RetireSettings {
  readonly clusterName: string;
  readonly orphanGraceMs: number;
  /** The pod that this controller runs in. */
  readonly self?: { readonly namespace: string; readonly name: string };
}

export interface RetireInput {
  readonly record: Disruption;
  readonly cluster: Cluster;
  readonly journal: Journal;
  readonly settings: RetireSettings;
  readonly nowMs: number;
  /** A status that this process has acted on and not stored yet. The decision goes on from it. */
  readonly ahead?: NodeDisruptionStatus;
  /** How many disruptions this process is running. Default: 1. */
  readonly inFlight?: number;
}

/** The work of one phase. It returns what it found, or nothing to stay where it is. */
export type Step = (pass: Pass) => Finding | undefined;

const FIRST_RETRY_MS = 500;
const SLOWEST_RETRY_MS = 30 * SECOND_MS;
/** A call that keeps succeeding and keeps being needed is in a fight with someone, and is slowed down too. */
const FREE_REPEATS = 3;

export function retryAtMs(call: Call | undefined, slowestMs: number = SLOWEST_RETRY_MS): number {
  if (!call) return 0;
  if (call.failures > 0) return call.finishedAtMs + Math.min(slowestMs, FIRST_RETRY_MS * 2 ** (call.failures - 1));
  return call.count < FREE_REPEATS ? 0 : call.finishedAtMs + FIRST_RETRY_MS;
}

export function isSameMachine(node: Node, target: { nodeUID: string; systemUUID?: string }): boolean {
  const adopted = target.systemUUID && node.systemUUID && node.systemUUID !== target.systemUUID;
  return node.uid === target.nodeUID && !adopted;
}

/** One look at one disruption: the input, and the decision as the steps build it up. Nothing outside it is changed. */
export class Pass {
  readonly record: Disruption;
  readonly cluster: Cluster;
  readonly journal: Journal;
  readonly settings: RetireSettings;
  readonly nowMs: number;
  readonly inFlight: number;
  /** What another process would find. */
  readonly stored: NodeDisruptionStatus;

  /** The next status. Replace its fields; never change what they point to. */
  readonly status: NodeDisruptionStatus;
  readonly roster: Roster;
  readonly effects: Effect[] = [];
  readonly marks = new Set<Mark>();
  readonly interests = new Set<string>();
  blockers: Blocker[] = [];
  wakeAtMs: number = Number.POSITIVE_INFINITY;
  /** The status must be stored before any effect is carried out. */
  storeFirst = false;

  schedule: Schedule = NO_DEADLINE;
  /** The hold that keeps this pass from forcing or terminating. */
  brake: Hold | undefined;
  /** Until when pods that could not be told in time may delay the termination. */
  overtimeUntilMs = 0;

  constructor(input: RetireInput) {
    this.record = input.ahead ? { ...input.record, status: input.ahead } : input.record;
    this.stored = input.record.status;
    this.cluster = input.cluster;
    this.journal = input.journal;
    this.settings = input.settings;
    this.nowMs = input.nowMs;
    this.inFlight = input.inFlight ?? 1;
    this.status = { ...this.record.status };
    this.roster = new Roster(this.record.status.pods);
  }

  get phase(): Phase {
    return this.status.phase ?? 'Pending';
  }

  get reason(): Reason {
    return this.status.reason ?? this.record.spec.reason;
  }

  get policy(): DrainPolicy {
    return this.status.policy ?? {};
  }

  get nodeName(): string {
    return this.record.spec.nodeName;
  }

  /** The Node that the record is bound to, while it exists. */
  get node(): Node | undefined {
    const node = this.cluster.node(this.nodeName);
    return node && this.status.target && isSameMachine(node, this.status.target) ? node : undefined;
  }

  /** A newer Node or machine under the same name. It and its pods are never touched. */
  get successor(): Node | undefined {
    return this.node ? undefined : this.cluster.node(this.nodeName);
  }

  get pods(): readonly Pod[] {
    return this.successor ? [] : this.cluster.podsOn(this.nodeName);
  }

  get nodeIsBeingDeleted(): boolean {
    return this.node ? this.node.deletedAtMs !== undefined : this.reason === 'Deleted';
  }

  /** This record's claim on its Node. */
  get claim(): Claim | undefined {
    const claim = this.node && claimOf(this.node);
    return claim?.uid === this.record.uid ? claim : undefined;
  }

  /** The active records that have folded into this one. */
  get followers(): Disruption[] {
    return this.cluster
      .disruptionsOf(this.nodeName)
      .filter(({ status }) => status.phase === 'Folded' && status.foldedInto === this.record.name);
  }

  /** When `phase` was last entered. */
  enteredAtMs(phase: Phase): number {
    return toMs(this.status.timeline?.findLast((entry) => entry.phase === phase)?.at) ?? this.nowMs;
  }

  /** Whether `atMs` is still to come, in which case there will be another pass then. */
  isBefore(atMs: number): boolean {
    if (this.nowMs >= atMs) return false;
    this.wakeAtMs = Math.min(this.wakeAtMs, atMs);
    return true;
  }

  /** Asks for a call, unless it is under way or is not due before `atMs`: by default, the backoff after its last try. */
  attempt(effect: Effect, atMs: number = retryAtMs(this.journal.last(effect.key))): void {
    if (this.journal.isRunning(effect.key) || this.effects.some(({ key }) => key === effect.key)) return;
    if (!this.isBefore(atMs)) this.effects.push(effect);
  }

  /** Attempts a call until it has succeeded once, showing any failure as a blocker. */
  complete(effect: Effect, subject: Pick<Blocker, 'kind' | 'name'>): boolean {
    if (this.journal.outcome(effect.key, 'Done')) return true;
    this.attempt(effect);
    this.blockOnFailure(effect.key, subject);
    return false;
  }

  block(blocker: Omit<Blocker, 'forceAt'>, forceAtMs?: number): void {
    this.blockers.push({ ...blocker, forceAt: toTime(forceAtMs) });
  }

  blockOnFailure(key: string, subject: Pick<Blocker, 'kind' | 'name'>): boolean {
    const failure = this.journal.outcome(key, 'Failed');
    if (failure) this.block({ ...subject, reason: 'CallFailed', message: `${failure.message} (retrying)` });
    return failure !== undefined;
  }

  setCondition(type: string, holds: boolean, reason: string, message: string): void {
    const lastTransitionTime = toTime(this.nowMs);
    const condition = { type, status: holds ? 'True' : 'False', reason, message, lastTransitionTime } as const;
    this.status.conditions = withCondition(this.status.conditions, condition);
  }

  /** Since when a condition has been true. */
  trueSinceMs(type: string): number | undefined {
    const condition = this.status.conditions?.find((candidate) => candidate.type === type);
    return condition?.status === 'True' ? toMs(condition.lastTransitionTime) : undefined;
  }

  fail(reason: string, message: string): 'FAIL' {
    this.status.ending = { phase: 'Failed', reason, message };
    return 'FAIL';
  }

  cancel(reason: string, message: string): 'CANCEL' {
    this.status.ending = { phase: 'Cancelled', reason, message };
    return 'CANCEL';
  }
}
