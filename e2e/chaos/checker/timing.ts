import type { Outage, Stage, StagedNode, StagedPod } from './evidence.ts';

/** How late anything may be, outages aside: a loaded machine, and the backoff after an outage. Nothing may be early. */
export const SLACK_MS = 8000;
/** The last eviction and the shortest grace, for a stage whose pods could not be told in time. */
export const STAGE_OVERTIME_MS = 2500;
/** The controller stores whole milliseconds. */
export const ROUNDING_MS = 1;

export type Schedule = Record<Stage, { dueMs: number; endMs: number }>;

export const wholeGraceSeconds = (pod: StagedPod): number => Math.max(1, pod.graceSeconds);

/** The time between two moments that no outage covers. */
export function freeMs(outages: Outage[], fromMs: number, untilMs: number): number {
  let free = 0;
  let cursorMs = fromMs;
  for (const outage of outages.toSorted((a, b) => a.fromMs - b.fromMs)) {
    free += Math.max(0, Math.min(outage.fromMs, untilMs) - cursorMs);
    cursorMs = Math.max(cursorMs, outage.untilMs);
  }
  return free + Math.max(0, untilMs - cursorMs);
}

/** The earliest moment at which a request that arrived at `timeMs` may have been made. */
export function earliestSendMs(outages: Outage[], timeMs: number): number {
  let fromMs = timeMs - SLACK_MS;
  for (let shortMs = 1; shortMs >= 1; fromMs -= shortMs) shortMs = SLACK_MS - freeMs(outages, fromMs, timeMs);
  return fromMs;
}

/** When each stage may first force a pod and must be over, from the manifests alone. */
export function scheduleOf({ pods, gracePeriodSeconds }: StagedNode, deadlineMs: number): Schedule {
  const [ordinary, critical, host] = ['daemon', 'critical-daemon', 'host-daemon'].map(
    (stage) => 1000 * Math.max(0, ...pods.filter((pod) => pod.stage === stage).map(wholeGraceSeconds)),
  );
  const lastStep = Math.max(critical, host);
  const share = Math.min(1, (250 * (gracePeriodSeconds ?? Number.POSITIVE_INFINITY)) / (ordinary + lastStep || 1));
  const workloadsByMs = deadlineMs - share * (ordinary + lastStep);
  const criticalAtMs = deadlineMs - share * lastStep;
  const hostAtMs = deadlineMs - (share * lastStep * host) / (critical + host || 1);
  return {
    workload: { dueMs: Number.NEGATIVE_INFINITY, endMs: workloadsByMs },
    daemon: { dueMs: workloadsByMs, endMs: criticalAtMs },
    'critical-daemon': { dueMs: criticalAtMs, endMs: hostAtMs },
    'host-daemon': { dueMs: hostAtMs, endMs: deadlineMs },
  };
}

export function lastCallMs(schedule: Schedule, pod: StagedPod): number {
  const { dueMs, endMs } = schedule[pod.stage];
  return Math.max(dueMs, endMs - 1000 * wholeGraceSeconds(pod));
}

export function owedGraceSeconds(schedule: Schedule, pod: StagedPod, nowMs: number): number {
  return Math.min(wholeGraceSeconds(pod), Math.max(2, Math.ceil((schedule[pod.stage].endMs - nowMs) / 1000)));
}
