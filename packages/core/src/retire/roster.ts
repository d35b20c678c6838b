import type { PodEntry } from '@lastcall/api';
import type { Pod } from '../model/index.ts';
import type { Journal } from './journal.ts';
import { outcomeOf, toldAt } from './outcome.ts';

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
