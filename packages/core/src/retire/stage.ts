import { MINUTE_MS, type PodEntry, SECOND_MS, toMs, toTime } from '@lastcall/api';
import { evictionVerdict, type Pod, pdbsOf, qualifiedName } from '../model/index.ts';
import { forceKey } from './effects.ts';
import { evict, type Obstacle, pdbObstacle } from './evictions.ts';
import { type Pass, retryAtMs } from './pass.ts';
import { graceSecondsFor, LAST_EVICTION_MS, lastCallMs, MINIMUM_GRACE_SECONDS } from './schedule.ts';

/** How long a pod may outstay its deletionTimestamp before it is put down to a dead kubelet or a finalizer. */
const OVERSTAY_MS = MINUTE_MS;
const SLOWEST_FORCE_RETRY_MS = 5 * SECOND_MS;

/** A set of pods to remove by a time. Workloads and daemons go by the same rules. */
export interface Stage {
  readonly pods: readonly Pod[];
  /** No daemon is forced before this. */
  readonly dueMs: number;
  /** Every pod must be gone by this. */
  readonly endMs: number;
  role(pod: Pod): PodEntry['role'];
  /** Lower ranks are gone before higher ones are asked. Ranks compare element by element. */
  rank(pod: Pod): readonly number[];
  /** What keeps a pod whose turn it is from being evicted. */
  obstacle(pod: Pod): Obstacle | undefined;
}

export interface Progress {
  /** Every pod has been asked to stop. */
  readonly told: boolean;
  /** No pod is waited for any longer. */
  readonly finished: boolean;
  /** Something other than time stands in a pod's way. */
  readonly stuck: boolean;
}

function compareRanks(a: readonly number[], b: readonly number[]): number {
  return a.map((value, index) => value - (b[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

function subject({ namespace, name }: Pod): { kind: 'Pod'; namespace: string; name: string } {
  return { kind: 'Pod', namespace, name };
}

/** Pods that could not be told in time hold a stage past its end. A workload's last eviction comes on top. */
function overtimeFor(pass: Pass, stage: Stage, pod: Pod): number {
  return pass.overtimeUntilMs && pass.overtimeUntilMs + (stage.role(pod) === 'Workload' ? LAST_EVICTION_MS : 0);
}

/** Until when a pod that was told to stop is waited for; undefined when it has not been told. */
function waitUntilMs(pass: Pass, stage: Stage, pod: Pod): number | undefined {
  const entry = pass.roster.get(pod);
  if (!pod.deletion && !entry?.outcome) return undefined;
  const toldAtMs = toMs(entry?.at) ?? 0;
  const graceEndsAtMs = toldAtMs + (entry?.gracePeriodSeconds ?? 0) * SECOND_MS;
  if (entry?.forcingAt && toMs(entry.forcingAt) >= stage.endMs) {
    return Math.min(overtimeFor(pass, stage, pod), toldAtMs + MINIMUM_GRACE_SECONDS * SECOND_MS);
  }
  return Math.min(stage.endMs, (pod.deletion?.dueAtMs ?? graceEndsAtMs) + OVERSTAY_MS);
}

/** When a pod is forced if it is still there. */
function forceAtMs(pass: Pass, stage: Stage, pod: Pod): number {
  const dueMs = stage.role(pod) === 'Daemon' ? stage.dueMs : 0;
  return Math.max(lastCallMs(pod, stage.endMs), dueMs, pass.brake?.untilMs ?? 0);
}

function askedNow({ nowMs }: Pass, stage: Stage, pod: Pod): PodEntry['asked'] {
  return { at: toTime(nowMs), gracePeriodSeconds: graceSecondsFor(pod, stage.endMs, nowMs) };
}

/** Forces a pod whose last call has come, and says whether it still holds the stage. */
function force(pass: Pass, stage: Stage, pod: Pod): boolean {
  const key = forceKey(pod.uid);
  const failure = pass.journal.outcome(key, 'Failed');
  const holds = pass.isBefore(stage.endMs) || (!failure && pass.isBefore(overtimeFor(pass, stage, pod)));
  if (!holds) return false;

  const entry = pass.roster.enrol(pod, stage.role(pod));
  const selecting = pdbsOf(pass.cluster, pod);
  const obstacle = pdbObstacle(pod, selecting);
  const firstTry = (!entry.forcingAt || !pass.journal.last(key)) && !pass.journal.isRunning(key);
  if (firstTry) {
    // A PDB that has allowance now may lose it to another pod of this same pass.
    const pdbs = evictionVerdict(pod, selecting) === 'free' ? undefined : selecting.map(qualifiedName).sort();
    const message = obstacle?.message ?? entry.message;
    // An earlier process may have forced it already, unseen by a stale snapshot. Its request stays on record.
    const asked = (entry.forcingAt && entry.asked) || askedNow(pass, stage, pod);
    pass.roster.update(entry, { forcingAt: toTime(pass.nowMs), asked, pdbs, message });
    pass.storeFirst = true;
  }
  pass.attempt(
    { type: 'Force', key, pod, endMs: stage.endMs, blocked: obstacle !== undefined },
    retryAtMs(pass.journal.last(key), SLOWEST_FORCE_RETRY_MS),
  );
  const [reason, message] = failure
    ? ['DeleteFailed', `cannot delete it: ${failure.message}`]
    : ['Forcing', 'last call'];
  pass.block({ ...subject(pod), reason, message }, stage.endMs);
  return true;
}

/** Under a hold, a pod whose last call had come is no longer being forced, unless a delete may have reached it. */
export function callOffForcing({ brake, pods, roster, journal }: Pass): void {
  for (const pod of brake ? pods : []) {
    const [entry, key] = [roster.get(pod), forceKey(pod.uid)];
    if (!entry?.forcingAt || entry.outcome || journal.isRunning(key) || journal.last(key)?.everFailed) continue;
    roster.update(entry, { forcingAt: undefined, asked: undefined });
  }
}

/** Keeps the condition that says since when pods have been stuck. Call it once in a phase's pass. */
export function noteBlocked(pass: Pass, blocked: boolean): void {
  if (blocked) pass.setCondition('Blocked', true, 'Blocked', 'see status.blockers');
  else if (pass.trueSinceMs('Blocked')) pass.setCondition('Blocked', false, 'Unblocked', 'nothing is in the way');
}

/** Evicts those of the pods that nothing keeps, and returns what stands in the way of each. */
function takeTurn(pass: Pass, stage: Stage, pods: readonly Pod[]): Map<Pod, Obstacle | undefined> {
  const obstacles = new Map(pods.map((pod) => [pod, stage.obstacle(pod)]));
  const free = pods.filter((pod) => !obstacles.get(pod));
  for (const [pod, obstacle] of evict(pass, free, stage.endMs)) obstacles.set(pod, obstacle);

  for (const [pod, obstacle] of obstacles) {
    const entry = pass.roster.enrol(pod, stage.role(pod));
    const { reason, message, pdbs } = obstacle ?? { reason: 'Evicting', message: 'being evicted' };
    pass.block({ ...subject(pod), reason, message, pdbs }, forceAtMs(pass, stage, pod));
    if (obstacle) pass.roster.update(entry, { message, pdbs: pdbs ?? entry.pdbs, asked: undefined });
    else if (!entry.asked) pass.roster.update(entry, { asked: askedNow(pass, stage, pod) });
  }
  return obstacles;
}

/** Takes the stage one step further: evicts the pods whose turn it is, and forces those whose last call has come. */
export function runStage(pass: Pass, stage: Stage): Progress {
  const holding: Pod[] = [];
  const waiting: Pod[] = [];
  let told = true;
  for (const pod of stage.pods.toSorted((a, b) => (qualifiedName(a) < qualifiedName(b) ? -1 : 1))) {
    const untilMs = waitUntilMs(pass, stage, pod);
    if (untilMs === undefined) {
      told = false;
      if (pass.isBefore(forceAtMs(pass, stage, pod))) waiting.push(pod);
      else if (force(pass, stage, pod)) holding.push(pod);
    } else if (pass.isBefore(untilMs)) {
      pass.block({ ...subject(pod), reason: 'Terminating', message: 'shutting down' }, untilMs);
      holding.push(pod);
    }
  }

  const [lowest = []] = [...holding, ...waiting].map(stage.rank).sort(compareRanks);
  const inTurn = waiting.filter((pod) => compareRanks(stage.rank(pod), lowest) === 0);
  const obstacles = takeTurn(pass, stage, inTurn);
  // Whatever holds one pod puts the pods behind it at risk as well.
  const stuck = [...obstacles.values()].some((obstacle) => obstacle !== undefined);
  for (const pod of waiting) {
    const entry = pass.roster.get(pod);
    const atRisk = entry?.forceAt !== undefined || (obstacles.has(pod) ? obstacles.get(pod) !== undefined : stuck);
    if (entry && atRisk) pass.roster.update(entry, { forceAt: toTime(forceAtMs(pass, stage, pod)) });
  }
  return { told, finished: holding.length + waiting.length === 0, stuck };
}
