import {
  durationProblem,
  isConsolidation,
  MINUTE_MS,
  NEVER_MS,
  type NodeDisruptionStatus,
  parseDuration,
  parseTime,
  SECOND_MS,
  strongerReason,
  toMs,
  toTime,
} from '@lastcall/api';
import { type Disruption, type Hold, holdOn } from '../model/index.ts';
import { needsOf, workloadsOf } from './cast.ts';
import type { Pass } from './pass.ts';
import {
  LAST_EVICTION_MS,
  longestGraceMs,
  MINIMUM_GRACE_SECONDS,
  mapSchedule,
  NO_DEADLINE,
  planSchedule,
  type Schedule,
} from './schedule.ts';

const UNHEALTHY_GRACE_MS = 2 * MINUTE_MS;
const BRIEF_OVERTIME_MS = MINIMUM_GRACE_SECONDS * SECOND_MS;
const LONG_OVERTIME_MS = 30 * SECOND_MS - LAST_EVICTION_MS;
/** Stands in for a hold without an end, and leaves room to add to it within four-digit years. */
const LATEST_HOLD_MS = Date.UTC(9000, 0);

/** The grace period that one record asks for; Infinity for none. */
function gracePeriodMs({ spec, status }: Pick<Disruption, 'spec' | 'status'>): number {
  const own = spec.terminationGracePeriod;
  const inherited = isConsolidation(spec.reason) ? undefined : status.policy?.terminationGracePeriod;
  const text = own !== undefined && !durationProblem(own) ? own : inherited;
  const ms = text === undefined ? NEVER_MS : parseDuration(text);
  return spec.reason === 'Unhealthy' ? Math.min(ms, UNHEALTHY_GRACE_MS) : ms;
}

export function scheduleOf({ schedule, deadline }: NodeDisruptionStatus): Schedule {
  if (!schedule || !deadline) return NO_DEADLINE;
  return {
    workloadsByMs: toMs(schedule.workloadsBy),
    daemonsAtMs: toMs(schedule.daemonsAt),
    criticalDaemonsAtMs: toMs(schedule.criticalDaemonsAt),
    hostDaemonsAtMs: toMs(schedule.hostDaemonsAt),
    deadlineMs: toMs(deadline),
  };
}

/** The earliest deadline that the cloud imposes, through this record or one folded into it. */
function imposedDeadlineMs(pass: Pass): number {
  return Math.min(...[pass.record, ...pass.followers].map(({ spec }) => parseTime(spec.notAfter ?? '') ?? NEVER_MS));
}

/** The earliest deadline that the grace period of this record, or of one folded into it, leads to. */
function requestedDeadlineMs(pass: Pass): number {
  const startedAtMs = toMs(pass.status.startedAt) ?? NEVER_MS;
  let requestedMs = startedAtMs + gracePeriodMs({ spec: pass.record.spec, status: pass.status });
  for (const follower of pass.followers) {
    const deletedAtMs = follower.spec.reason === 'Deleted' ? pass.node?.deletedAtMs : undefined;
    const fromMs = deletedAtMs ?? Math.max(startedAtMs, toMs(follower.status.requestedAt) ?? 0);
    requestedMs = Math.min(requestedMs, fromMs + gracePeriodMs(follower));
  }
  return requestedMs;
}

/** How far a schedule must move so that, once a hold ends, the pods that are left can still have their grace. */
function delayForHold(pass: Pass, base: Schedule, endsAtMs: number): number {
  const drainMs = base.workloadsByMs - (toMs(pass.status.startedAt) ?? pass.nowMs);
  const neededMs = Math.min(longestGraceMs(workloadsOf(pass)), Math.max(0, drainMs));
  return Math.max(0, endsAtMs + neededMs - base.workloadsByMs);
}

/** Plans for a nearer deadline. No step moves later than it was. */
function bringNearer(pass: Pass, schedule: Schedule, fromMs: number, deadlineMs: number): Schedule {
  const planned = planSchedule(fromMs, deadlineMs, needsOf(pass.cluster, pass.nodeName, pass.policy));
  return mapSchedule((step) => Math.min(schedule[step], planned[step]));
}

function storeSchedule(pass: Pass, requestedMs: number): void {
  const { status, schedule } = pass;
  pass.storeFirst ||= schedule.deadlineMs !== toMs(status.deadline);
  status.deadline = toTime(schedule.deadlineMs);
  status.schedule = {
    requestedDeadline: toTime(requestedMs),
    workloadsBy: toTime(schedule.workloadsByMs),
    daemonsAt: toTime(schedule.daemonsAtMs),
    criticalDaemonsAt: toTime(schedule.criticalDaemonsAtMs),
    hostDaemonsAt: toTime(schedule.hostDaemonsAtMs),
  };
}

/** The schedule is a base, which only ever comes nearer, plus the delay of the hold in force. A hold that ends leaves its delay in the base. */
function reschedule(pass: Pass, hold: Hold | undefined, imposedMs: number): void {
  const { status, nowMs } = pass;
  const knownMs = toMs(status.schedule?.requestedDeadline) ?? NEVER_MS;
  const requestedMs = Math.min(requestedDeadlineMs(pass), imposedMs, knownMs);
  const stored = scheduleOf(status);
  let delayMs = status.hold?.delayMs ?? 0;

  let base = mapSchedule((step) => stored[step] - delayMs);
  if (requestedMs < knownMs) {
    const isFirst = !pass.record.status.startedAt && knownMs === NEVER_MS;
    base = bringNearer(pass, base, (isFirst ? toMs(status.startedAt) : undefined) ?? nowMs, requestedMs);
  }
  // An earlier hold may have left the deadline later than one that the cloud has imposed since.
  if (imposedMs < base.deadlineMs) base = bringNearer(pass, base, nowMs, imposedMs);

  const untilMs = hold && Math.min(hold.untilMs, LATEST_HOLD_MS);
  const storedUntilMs = toMs(status.hold?.until);
  if (base.deadlineMs < NEVER_MS) {
    const endsAtMs = untilMs ?? (storedUntilMs === undefined ? undefined : Math.min(storedUntilMs, nowMs));
    const changed = endsAtMs !== storedUntilMs || requestedMs < knownMs;
    if (endsAtMs !== undefined && changed) delayMs = delayForHold(pass, base, endsAtMs);
    delayMs = Math.min(delayMs, imposedMs - base.deadlineMs);
  }
  status.hold = untilMs === undefined ? undefined : { until: toTime(untilMs), delayMs };
  pass.schedule = mapSchedule((step) => base[step] + delayMs);
  if (pass.schedule.deadlineMs < NEVER_MS) storeSchedule(pass, requestedMs);
}

function holdOf({ node, cluster, status, nowMs }: Pass): Hold | undefined {
  return holdOn([node, cluster.pool(status.pool ?? '')], nowMs);
}

/** A hold, for as long as it counts: it yields to a deadline that the cloud imposes, in time for the pods' grace. */
function brakeOf(pass: Pass, hold: Hold, imposedMs: number): Hold | undefined {
  const { deadlineMs, workloadsByMs } = pass.schedule;
  const yieldsAtMs = deadlineMs < imposedMs ? NEVER_MS : workloadsByMs - longestGraceMs(workloadsOf(pass));
  const untilMs = Math.min(hold.untilMs, yieldsAtMs);
  return pass.isBefore(untilMs) ? { ...hold, untilMs } : undefined;
}

/**
 * Overtime is granted once, by the first pass at or after the time by which workloads must be gone, and only if this
 * process had no chance to act before: the grace period is 0s, a hold was in force, or the controller was down.
 */
function overtimeUntilMs(pass: Pass): number {
  const { nowMs } = pass;
  const { punctuality } = pass.journal;
  const { workloadsByMs } = pass.schedule;
  if (pass.isBefore(workloadsByMs)) return 0;
  const knewInTime = punctuality?.workloadsByMs === workloadsByMs;
  if (knewInTime && punctuality.passAtMs >= workloadsByMs) return punctuality.overtimeUntilMs ?? 0;
  if (nowMs - workloadsByMs > BRIEF_OVERTIME_MS) return nowMs + LONG_OVERTIME_MS;
  return knewInTime ? 0 : nowMs + BRIEF_OVERTIME_MS;
}

/** Brings the reason, deadline, schedule and hold of a leading record up to date. */
export function keepTime(pass: Pass): void {
  const { status, node } = pass;
  status.reason = pass.followers.map(({ spec }) => spec.reason).reduce(strongerReason, pass.reason);
  if (pass.record.spec.reason === 'Deleted') status.startedAt ??= toTime(node?.deletedAtMs);
  const hold = holdOf(pass);
  const imposedMs = imposedDeadlineMs(pass);
  reschedule(pass, hold, imposedMs);
  pass.brake = hold && brakeOf(pass, hold, imposedMs);
  pass.overtimeUntilMs = overtimeUntilMs(pass);
}

/** Once termination is due the schedule is spent, but a hold still stops a request that the cloud has not taken yet. */
export function brakeTermination(pass: Pass): void {
  const hold = imposedDeadlineMs(pass) === NEVER_MS ? holdOf(pass) : undefined;
  pass.brake = hold && pass.isBefore(hold.untilMs) ? hold : undefined;
}

/** Shows the hold in force as a blocker, and says whether there is one. */
export function isBraked(pass: Pass): boolean {
  const { brake } = pass;
  if (!brake) return false;
  const until = toTime(brake.untilMs);
  const message = until
    ? `held until ${until}`
    : 'held, because its hold-until is not a time like 2027-11-24T00:00:00Z';
  pass.block({ kind: 'Hold', name: brake.on, reason: 'Held', message }, brake.untilMs);
  return true;
}
