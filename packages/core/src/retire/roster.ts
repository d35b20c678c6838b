import { type PodEntry, SECOND_MS, toTime } from '@lastcall/api';
import type { Pod } from '../model/index.ts';
import { evictKey, forceKey } from './effects.ts';
import type { Journal } from './journal.ts';

/** Far above the pods of any node; it bounds the record when pods keep arriving. */
const MOST_ENTRIES = 1000;

/** A pod and its replacements share a lineage: their controller, or for a pod without one, the name. */
function lineage(owner: string | undefined, { namespace, name }: PodEntry | Pod): string {
  return owner ?? `${namespace}/${name}`;
}

/**
 * The pods that a disruption has taken on. A pod is entered, and the entry stored, before anything is done to it, which
 * is how "once" survives a restart.
 */
export class Roster {
  readonly #entries: Map<string, PodEntry>;
  readonly #stored: ReadonlySet<string>;
  #grew = false;

  constructor(stored: readonly PodEntry[] = []) {
    this.#entries = new Map(stored.map((entry) => [entry.uid, entry]));
    this.#stored = new Set(stored.map((entry) => `${entry.role} ${lineage(entry.owner, entry)}`));
  }

  get grew(): boolean {
    return this.#grew;
  }

  get(pod: Pod): PodEntry | undefined {
    return this.#entries.get(pod.uid);
  }

  /** Whether an earlier pass took on, in this role, a pod that this one stands in for. */
  replaces(pod: Pod, role: PodEntry['role']): boolean {
    return !this.#entries.has(pod.uid) && this.#stored.has(`${role} ${lineage(pod.traits.owner?.uid, pod)}`);
  }

  enrol(pod: Pod, role: PodEntry['role']): PodEntry {
    const { namespace, name, uid } = pod;
    let entry = this.#entries.get(uid);
    if (!entry) {
      entry = { namespace, name, uid, role, owner: pod.traits.owner?.uid, unready: !pod.ready || undefined };
      if (pod.deletion)
        entry = { ...entry, ...toldAt(pod.deletion), outcome: 'Gone', message: 'was already terminating' };
      this.#entries.set(uid, entry);
      this.#grew = true;
    }
    return entry;
  }

  update(entry: PodEntry, changes: Partial<PodEntry>): void {
    const updated = { ...(this.#entries.get(entry.uid) ?? entry), ...changes };
    this.#entries.set(entry.uid, updated.outcome ? { ...updated, asked: undefined } : updated);
  }

  /** Gives each open entry the outcome that the journal, or failing that the pod itself, shows. */
  settle(pods: readonly Pod[], journal: Journal, nowMs: number): void {
    const present = new Map(pods.map((pod) => [pod.uid, pod]));
    for (const entry of this.#entries.values()) {
      const changes = entry.outcome ? undefined : outcomeOf(entry, present.get(entry.uid), journal, nowMs);
      if (changes) this.update(entry, changes);
    }
  }

  entries(): PodEntry[] {
    let excess = this.#entries.size - MOST_ENTRIES;
    return [...this.#entries.values()].filter(
      ({ role, outcome }) => !(role === 'Workload' && (outcome === 'Evicted' || outcome === 'Gone') && excess-- > 0),
    );
  }
}

function toldAt({ dueAtMs, graceSeconds }: NonNullable<Pod['deletion']>): Partial<PodEntry> {
  // Kubernetes takes any 64-bit grace, and one that large would not come back from JSON as an integer.
  const gracePeriodSeconds = Math.min(graceSeconds, Number.MAX_SAFE_INTEGER);
  return { at: toTime(dueAtMs - graceSeconds * SECOND_MS), gracePeriodSeconds };
}

/** An eviction breaks no PDB. At the last call it may still override a protection or a hook, which the entry goes on to say. */
function evicted({ forcingAt, message }: PodEntry): Partial<PodEntry> {
  return {
    outcome: 'Evicted',
    pdbs: undefined,
    message: forcingAt && message && `at its last call, though ${message}`,
  };
}

function outcomeOf(
  entry: PodEntry,
  pod: Pod | undefined,
  journal: Journal,
  nowMs: number,
): Partial<PodEntry> | undefined {
  const keys = [evictKey(entry.uid), forceKey(entry.uid)];
  const told = keys.map((key) => journal.outcome(key, 'Told')).find((outcome) => outcome !== undefined);
  if (told) {
    const when = { at: toTime(told.atMs), gracePeriodSeconds: told.graceSeconds };
    return told.refusal === undefined
      ? { ...when, ...evicted(entry) }
      : { ...when, outcome: 'Forced', message: `deleted at its last call: ${told.refusal}` };
  }
  if (keys.some((key) => journal.isRunning(key))) return undefined;

  // The answer to a call can be lost, to a timeout or a crash. Then the pod and the stored request are the witnesses.
  const forced = { outcome: 'Forced', message: `deleted at its last call: ${entry.message ?? 'not evicted'}` } as const;
  // A delete that got no answer may have landed, whatever a slower eviction or a later try went on to find.
  const lastForce = journal.last(forceKey(entry.uid));
  const forcedBefore = entry.forcingAt && entry.asked && entry.asked.at !== entry.forcingAt;
  const mayHaveBroken = entry.pdbs && (forcedBefore || (lastForce && (lastForce.failures > 0 || lastForce.count > 1)));
  if (pod?.deletion) {
    // A kubelet that has stopped a pod deletes it again with grace 0, which a finalizer can leave on show.
    const when = (pod.deletion.graceSeconds === 0 && entry.asked) || toldAt(pod.deletion);
    if (pod.deletion.byEviction && !mayHaveBroken) return { ...when, ...evicted(entry) };
    if (entry.forcingAt) return { ...when, ...forced };
    return { ...toldAt(pod.deletion), outcome: 'Gone', message: 'deleted by someone else' };
  }
  const at = toTime(nowMs);
  if (pod) return pod.phase === 'Finished' ? { at, outcome: 'Gone', message: 'finished by itself' } : undefined;
  const foundGone = keys.some((key) => journal.outcome(key, 'Gone'));
  if (entry.forcingAt && entry.pdbs && (mayHaveBroken || !foundGone)) {
    return { at: entry.forcingAt, ...entry.asked, ...forced };
  }
  const answered = journal.last(entry.forcingAt ? forceKey(entry.uid) : evictKey(entry.uid));
  if (entry.asked && !answered) {
    return { ...entry.asked, ...evicted(entry), message: 'the answer was lost in a restart, and the pod is gone' };
  }
  return { at, outcome: 'Gone', message: 'left the node; no eviction of ours is known to have succeeded' };
}
