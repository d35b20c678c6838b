import {
  durationProblem,
  isConsolidation,
  MINUTE_MS,
  type NodeDisruptionStatus,
  parseDuration,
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

const NEVER_MS = Number.POSITIVE_INFINITY;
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

/** The earliest deadline that this record, or one folded into it, asks for; and the earliest that the cloud imposes. */
function demands(pass: Pass): { requestedMs: number; imposedMs: number } {
  const startedAtMs = toMs(pass.status.startedAt) ?? NEVER_MS;
  let requestedMs = startedAtMs + gracePeriodMs({ spec: pass.record.spec, status: pass.status });
  let imposedMs = toMs(pass.record.spec.notAfter) ?? NEVER_MS;
  for (const follower of pass.followers) {
    const deletedAtMs = follower.spec.reason === 'Deleted' ? pass.node?.deletedAtMs : undefined;
    const fromMs = deletedAtMs ?? Math.max(startedAtMs, toMs(follower.status.requestedAt) ?? 0);
    requestedMs = Math.min(requestedMs, fromMs + gracePeriodMs(follower));
    imposedMs = Math.min(imposedMs, toMs(follower.spec.notAfter) ?? NEVER_MS);
  }
  return { requestedMs: Math.min(requestedMs, imposedMs), imposedMs };
}

/** How far a schedule must move so that, once a hold ends, the pods that are left can still have their grace. */
function delayForHold(pass: Pass, base: Schedule, endsAtMs: number): number {
  const drainMs = base.workloadsByMs - (toMs(pass.status.startedAt) ?? pass.nowMs);
  const neededMs = Math.min(longestGraceMs(workloadsOf(pass)), Math.max(0, drainMs));
  return Math.max(0, endsAtMs + neededMs - base.workloadsByMs);
}

/** Sets the pass's schedule and brake. The stored schedule changes only when the deadline does. */
function reschedule(pass: Pass, hold: Hold | undefined): void {
  const { status, nowMs } = pass;
  const { requestedMs, imposedMs } = demands(pass);
  const stored = scheduleOf(status);
  const knownMs = toMs(status.schedule?.requestedDeadline) ?? NEVER_MS;
  const needs = (): ReturnType<typeof needsOf> => needsOf(pass.cluster, pass.nodeName, pass.policy);
  const nearer = (schedule: Schedule, fromMs: number, deadlineMs: number): Schedule => {
    const planned = planSchedule(fromMs, deadlineMs, needs());
    return mapSchedule((step) => Math.min(schedule[step], planned[step]));
  };

  let delayMs = status.hold?.delayMs ?? 0;
  let base = mapSchedule((step) => stored[step] - delayMs);
  if (requestedMs < knownMs) {
    const isFirst = !pass.record.status.startedAt && knownMs === NEVER_MS;
    base = nearer(base, (isFirst ? toMs(status.startedAt) : undefined) ?? nowMs, requestedMs);
  }
  // An earlier hold may have left the deadline later than one that the cloud has imposed since.
  if (imposedMs < base.deadlineMs) base = nearer(base, nowMs, imposedMs);

  const untilMs = hold && Math.min(hold.untilMs, LATEST_HOLD_MS);
  const storedUntilMs = toMs(status.hold?.until);
  if (base.deadlineMs < NEVER_MS) {
    const endsAtMs = untilMs ?? (storedUntilMs === undefined ? undefined : Math.min(storedUntilMs, nowMs));
    const changed = endsAtMs !== storedUntilMs || requestedMs < knownMs;
    if (endsAtMs !== undefined && changed) delayMs = delayForHold(pass, base, endsAtMs);
    delayMs = Math.min(delayMs, imposedMs - base.deadlineMs);
  }
  status.hold = untilMs === undefined ? undefined : { until: toTime(untilMs), delayMs };

  const schedule = mapSchedule((step) => base[step] + delayMs);
  pass.schedule = schedule;
  const yieldsAtMs = hold && imposedMs < NEVER_MS ? lastMomentFor(pass, imposedMs, hold) : NEVER_MS;
  pass.brake = hold && pass.isBefore(Math.min(hold.untilMs, yieldsAtMs)) ? hold : undefined;
  if (schedule.deadlineMs === NEVER_MS) return;
  pass.storeFirst ||= schedule.deadlineMs !== stored.deadlineMs;
  status.deadline = toTime(schedule.deadlineMs);
  status.schedule = {
    requestedDeadline: toTime(Math.min(requestedMs, knownMs)),
    workloadsBy: toTime(schedule.workloadsByMs),
    daemonsAt: toTime(schedule.daemonsAtMs),
    criticalDaemonsAt: toTime(schedule.criticalDaemonsAtMs),
    hostDaemonsAt: toTime(schedule.hostDaemonsAtMs),
  };
}

/** When a hold must yield to a deadline that the cloud imposes. */
function lastMomentFor(pass: Pass, imposedMs: number, hold: Hold): number {
  if (pass.schedule.deadlineMs < imposedMs) return hold.untilMs;
  return pass.schedule.workloadsByMs - longestGraceMs(workloadsOf(pass));
}

/**
 * Overtime is granted once, by the first pass at or after the time by which workloads must be gone, and only if this
 * process had no chance to act before: the grace period is 0s, or the controller was down.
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
  const { status, cluster, node } = pass;
  status.reason = pass.followers.map(({ spec }) => spec.reason).reduce(strongerReason, pass.reason);
  if (pass.record.spec.reason === 'Deleted') status.startedAt ??= toTime(node?.deletedAtMs);
  reschedule(pass, holdOn([node, cluster.pool(status.pool ?? '')], pass.nowMs));
  pass.overtimeUntilMs = overtimeUntilMs(pass);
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
