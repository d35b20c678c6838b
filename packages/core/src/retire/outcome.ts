import { type PodEntry, SECOND_MS, toTime } from '@lastcall/api';
import type { Pod } from '../model/index.ts';
import { evictKey, forceKey } from './effects.ts';
import type { Journal } from './journal.ts';

type Verdict = Partial<PodEntry>;

export function toldAt({ dueAtMs, graceSeconds }: NonNullable<Pod['deletion']>): Verdict {
  // Kubernetes takes any 64-bit grace, and one that large would not come back from JSON as an integer.
  const gracePeriodSeconds = Math.min(graceSeconds, Number.MAX_SAFE_INTEGER);
  return { at: toTime(dueAtMs - graceSeconds * SECOND_MS), gracePeriodSeconds };
}

/** An eviction breaks no PDB. At the last call it may still override a protection or a hook, which the entry goes on to say. */
function evicted({ forcingAt, message }: PodEntry): Verdict {
  return {
    outcome: 'Evicted',
    pdbs: undefined,
    message: forcingAt && message && `at its last call, though ${message}`,
  };
}

function forced(why = 'not evicted'): Verdict {
  return { outcome: 'Forced', message: `deleted at its last call: ${why}` };
}

/** A delete that got no answer, in this process or an earlier one, may have landed, whatever a later call found. */
function mayHaveBrokenPdb({ uid, pdbs, forcingAt, asked }: PodEntry, journal: Journal): boolean {
  const byEarlierProcess = forcingAt !== undefined && asked !== undefined && asked.at !== forcingAt;
  return pdbs !== undefined && (byEarlierProcess || journal.last(forceKey(uid))?.everFailed === true);
}

function byAnswer(entry: PodEntry, journal: Journal): Verdict | undefined {
  const told = journal.outcome(evictKey(entry.uid), 'Told') ?? journal.outcome(forceKey(entry.uid), 'Told');
  if (!told) return undefined;
  const when = { at: toTime(told.atMs), gracePeriodSeconds: told.graceSeconds };
  if (told.refusal !== undefined) return { ...when, ...forced(told.refusal) };
  // No PDB refuses the eviction of a pod that has been deleted already.
  const effect = journal.last(forceKey(entry.uid))?.effect;
  if (effect?.type === 'Force' && effect.blocked && mayHaveBrokenPdb(entry, journal)) {
    return { ...when, ...entry.asked, ...forced(entry.message) };
  }
  return { ...when, ...evicted(entry) };
}

function byDeletion(entry: PodEntry, deletion: NonNullable<Pod['deletion']>, journal: Journal): Verdict {
  // A kubelet that has stopped a pod deletes it again with grace 0, which a finalizer can leave on show.
  const when = (deletion.graceSeconds === 0 && entry.asked) || toldAt(deletion);
  if (deletion.byEviction && !mayHaveBrokenPdb(entry, journal)) return { ...when, ...evicted(entry) };
  if (entry.forcingAt) return { ...when, ...forced(entry.message) };
  return { ...toldAt(deletion), outcome: 'Gone', message: 'deleted by someone else' };
}

function byAbsence(entry: PodEntry, journal: Journal, nowMs: number): Verdict {
  const [evict, force] = [evictKey(entry.uid), forceKey(entry.uid)];
  const foundGone = journal.outcome(evict, 'Gone') ?? journal.outcome(force, 'Gone');
  if (entry.forcingAt && entry.pdbs && (!foundGone || mayHaveBrokenPdb(entry, journal))) {
    return { at: entry.forcingAt, ...entry.asked, ...forced(entry.message) };
  }
  if (entry.asked && !journal.last(entry.forcingAt ? force : evict)) {
    return { ...entry.asked, ...evicted(entry), message: 'the answer was lost in a restart, and the pod is gone' };
  }
  const message = 'left the node; no eviction of ours is known to have succeeded';
  return { at: toTime(nowMs), outcome: 'Gone', message };
}

/**
 * What became of a pod, once that is known. The answer to a call can be lost, to a timeout or a crash; then the pod and the
 * stored request are the witnesses.
 */
export function outcomeOf(entry: PodEntry, pod: Pod | undefined, journal: Journal, nowMs: number): Verdict | undefined {
  const answer = byAnswer(entry, journal);
  if (answer || journal.isRunning(evictKey(entry.uid)) || journal.isRunning(forceKey(entry.uid))) return answer;
  if (!pod) return byAbsence(entry, journal, nowMs);
  if (pod.deletion) return byDeletion(entry, pod.deletion, journal);
  return pod.phase === 'Finished' ? { at: toTime(nowMs), outcome: 'Gone', message: 'finished by itself' } : undefined;
}
