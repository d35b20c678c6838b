import { type PodEntry, SECOND_MS, toMs } from '@lastcall/api';
import type { Effect } from './effects.ts';
import { DESCRIBE_KEY, instanceOf, instanceSubject } from './instance.ts';
import { isCancellable } from './machine.ts';
import { toldAt } from './outcome.ts';
import type { Pass } from './pass.ts';
import { graceSecondsFor } from './schedule.ts';

/*
 * When hundreds of nodes come due at once, storing each status before its action would make the last of them late. So a
 * record in a crowd says beforehand that it may act first. It then does so only for what it has already announced, which
 * lets a process that takes over tell what may have been done.
 */

/** From this many nodes in flight on, they share calls where they can. */
export const CROWD = 20;
const CROWDED = 'Crowded';
const ROUTINE: ReadonlySet<Effect['type']> = new Set([
  'Force',
  'TerminateInstance',
  'Evict',
  'DescribeInstance',
  'ReadPods',
]);

function isCrowded({ stored }: Pass): boolean {
  return stored.conditions?.some(({ type }) => type === CROWDED) ?? false;
}

export function noteCrowd(pass: Pass): void {
  if (pass.inFlight < CROWD || !pass.status.deadline || !isCancellable(pass.phase)) return;
  const message = 'at a last call or deadline that many nodes share, this record may be stored just after the action';
  pass.setCondition(CROWDED, true, 'ManyInFlight', message);
}

function isAnnounced(entry: PodEntry, stored: PodEntry | undefined, nowMs: number): boolean {
  if (!stored) return false;
  if (stored.outcome || stored.forcingAt || (!entry.forcingAt && entry.outcome !== 'Forced')) return true;
  const isDue = stored.forceAt !== undefined && toMs(stored.forceAt) <= nowMs;
  return isDue && (entry.pdbs ?? []).every((pdb) => stored.pdbs?.includes(pdb));
}

/** Whether the stored status has announced all that this pass forces or terminates: the pod, the time and the PDB. */
export function isForetold(pass: Pass): boolean {
  const { stored, status, nowMs } = pass;
  if (!isCrowded(pass) || pass.cluster.disruptionsOf(pass.nodeName).length > 1) return false;
  if (status.deadline !== stored.deadline || status.groupChange !== stored.groupChange) return false;
  const atDeadline = pass.phase === 'Terminating' && nowMs >= pass.schedule.deadlineMs;
  if (!atDeadline && pass.phase !== stored.phase) return false;
  const warned = new Map(stored.pods?.map((entry) => [entry.uid, entry]));
  return (
    pass.effects.every(({ type }) => ROUTINE.has(type)) &&
    pass.roster.entries().every((entry) => isAnnounced(entry, warned.get(entry.uid), nowMs))
  );
}

/** In a process's first pass: enters the forcing that the process before may have done without storing it. */
export function presumeForcing(pass: Pass): void {
  if (pass.journal.punctuality || !isCrowded(pass) || !isCancellable(pass.phase)) return;
  const present = new Map(pass.pods.map((pod) => [pod.uid, pod]));
  for (const entry of pass.roster.entries()) {
    const { forceAt } = entry;
    if (entry.outcome || entry.forcingAt || !forceAt || pass.nowMs < toMs(forceAt)) continue;
    const pod = present.get(entry.uid);
    // The API server keeps the time of a deletion in whole seconds.
    const deletedAtMs = toMs(pod?.deletion && toldAt(pod.deletion).at);
    if (deletedAtMs !== undefined && deletedAtMs + SECOND_MS < toMs(forceAt)) continue;
    const message =
      pod && !pod.deletion ? entry.message : `${entry.message ?? 'not evicted'} (presumed, after a restart)`;
    // A pod that looks untouched may be on a stale snapshot, so the request goes on record for it too.
    const endMs = entry.role === 'Workload' ? pass.schedule.workloadsByMs : pass.schedule.deadlineMs;
    const asked = pod && { at: forceAt, gracePeriodSeconds: graceSecondsFor(pod, endMs, toMs(forceAt)) };
    pass.roster.update(entry, { forcingAt: forceAt, asked, message });
    pass.storeFirst = true;
  }
}

/** Past the deadline, only the cloud knows whether the process before had asked for the termination that a cancel is to stop. */
export function cancelAwaitsCloud(pass: Pass): boolean {
  const { record, status } = pass;
  const instanceId = status.target?.instanceID;
  if (!(record.spec.cancel || record.deleted) || pass.nodeIsBeingDeleted || instanceId === undefined) return false;
  if (!isCrowded(pass) || !isCancellable(pass.phase) || pass.nowMs < pass.schedule.deadlineMs) return false;
  const call = pass.journal.last(DESCRIBE_KEY);
  if (call && call.failures < call.count) return false;
  pass.attempt({ type: 'DescribeInstance', key: DESCRIBE_KEY, instanceId });
  pass.blockOnFailure(DESCRIBE_KEY, instanceSubject(pass));
  return true;
}

export function wasTerminatedUnrecorded(pass: Pass): boolean {
  return isCrowded(pass) && instanceOf(pass)?.state === 'shutting-down';
}
