import { type DrainPolicy, HOUR_MS, MINUTE_MS, type PodEntry, SECOND_MS, toMs } from '@lastcall/api';
import {
  type Cluster,
  evictionVerdict,
  isSkipped,
  isWorkload,
  type Node,
  type Pdb,
  type Pod,
  qualifiedName,
} from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import type { Census, Flight } from './census.ts';
import type { Displaced } from './displaced.ts';
import { PdbIndex } from './pdb-index.ts';
import type { Wait } from './wait.ts';
import { ITEMS_PER_SLICE, type Work } from './work.ts';

/** A disruption with no deadline ahead that has moved no pod for this long no longer holds others back. */
const STALLED_MS = HOUR_MS;
/** How long a node that is only shutting down still counts the pods that it had. */
const WIND_DOWN_MS = 5 * MINUTE_MS;

/** What Lastcall is asking of one PDB. */
interface Demand {
  /** Counted from the pods, because the PDB's own status arrives on another watch and may lag an eviction. */
  healthy: number;
  /** Pods on nodes in flight that have yet to be evicted. */
  toEvict: number;
  /** Pods that were evicted from nodes still in flight. */
  evicted: number;
  /** Who has the claim, for the message; absent when there is none. */
  by: string | undefined;
}

/** How a node's pods stand with their PDBs. */
export interface Outlook {
  /** Lastcall's own work needs the allowance that this node would. */
  readonly contention?: Wait;
  /** A pod cannot be evicted now, through no act of Lastcall's. `lasting` when waiting cannot change that. */
  readonly refusal?: { readonly message: string; readonly lasting: boolean };
}

/** The pods that a drain under this policy has yet to evict. */
export function podsToMove(pods: readonly Pod[], policy: DrainPolicy | undefined): Pod[] {
  return pods.filter((pod) => isWorkload(pod) && !pod.deletion && !isSkipped(pod, policy));
}

/** Keeps Lastcall's own concurrency from using up a PDB. Starts made through `take` count against later ones. */
export class Pacing {
  readonly #cluster: Cluster;
  readonly #alarm: Alarm;
  readonly #index: PdbIndex;
  readonly #census: Census;
  readonly #displaced: readonly Displaced[];
  readonly #demands = new Map<Pdb, Demand>();
  readonly #pdbsByOwner = new Map<string, readonly Pdb[]>();
  readonly #counted = new Set<string>();
  /** By namespace: the pods that have left nodes in flight, of which only the owner is still known. */
  #departed: Map<string, { nodeName: string; owner: string }[]> | undefined;

  constructor(cluster: Cluster, census: Census, displaced: readonly Displaced[], alarm: Alarm) {
    this.#cluster = cluster;
    this.#census = census;
    this.#displaced = displaced;
    this.#alarm = alarm;
    this.#index = new PdbIndex(cluster);
  }

  *outlook(pods: readonly Pod[]): Work<Outlook> {
    const needs = new Map<Pdb, Pod[]>();
    for (const pod of pods) for (const pdb of this.#index.of(pod)) needs.set(pdb, [...(needs.get(pdb) ?? []), pod]);
    let contention: Outlook['contention'];
    let refusal: Outlook['refusal'];
    for (const [pdb, own] of needs) {
      if (!this.#counted.has(pdb.namespace)) yield* this.#count(pdb.namespace);
      const { healthy, toEvict, evicted, by } = this.#demand(pdb);
      if (by === undefined) {
        if (refusal?.lasting !== false) refusal = this.#refusal(pdb, own) ?? refusal;
        continue;
      }
      const allowed = pdb.current ? Math.min(pdb.disruptionsAllowed, healthy - pdb.desiredHealthy) : 0;
      const room = Math.min(allowed, pdb.expectedPods - pdb.desiredHealthy - evicted) - toEvict;
      if (room >= own.length) continue;
      contention ??= { cause: 'Pacing', message: `${by} needs PodDisruptionBudget ${qualifiedName(pdb)} first` };
    }
    return { contention, refusal };
  }

  take(node: Node, pods: readonly Pod[]): void {
    for (const pod of pods) this.#claim(this.#index.of(pod), 'toEvict', node.name);
  }

  #refusal(pdb: Pdb, pods: readonly Pod[]): Outlook['refusal'] {
    for (const pod of pods) {
      const verdict = evictionVerdict(pod, this.#index.of(pod));
      if (verdict === 'conflict') {
        return { message: `more than one PodDisruptionBudget selects pod ${qualifiedName(pod)}`, lasting: true };
      }
      if (verdict === 'refused') {
        const lasting = pdb.current && pdb.expectedPods > 0 && pdb.desiredHealthy >= pdb.expectedPods;
        return { message: `PodDisruptionBudget ${qualifiedName(pdb)} allows no disruption`, lasting };
      }
    }
    return undefined;
  }

  #demand(pdb: Pdb): Demand {
    const demand = this.#demands.get(pdb) ?? { healthy: 0, toEvict: 0, evicted: 0, by: undefined };
    this.#demands.set(pdb, demand);
    return demand;
  }

  #claim(pdbs: readonly Pdb[], kind: 'toEvict' | 'evicted', nodeName: string): void {
    for (const pdb of pdbs) {
      const demand = this.#demand(pdb);
      const by = `node ${nodeName}`;
      demand[kind] += 1;
      if (demand.by === undefined || by < demand.by) demand.by = by;
    }
  }

  /** Completes the demands on the PDBs of one namespace. */
  *#count(namespace: string): Work<void> {
    this.#departed ??= yield* this.#claimForFlights();
    this.#counted.add(namespace);
    for (const [at, pod] of this.#cluster.podsIn(namespace).entries()) {
      if (at % ITEMS_PER_SLICE === 0) yield;
      const pdbs = this.#index.of(pod);
      if (pdbs.length > 0 && pod.traits.owner) this.#pdbsByOwner.set(pod.traits.owner.uid, pdbs);
      if (pod.ready && !pod.deletion) for (const pdb of pdbs) this.#demand(pdb).healthy += 1;
    }
    for (const { nodeName, owner } of this.#departed.get(namespace) ?? []) {
      this.#claim(this.#pdbsByOwner.get(owner) ?? [], 'evicted', nodeName);
    }
    for (const { pod, move } of this.#displaced) {
      if (pod.namespace !== namespace) continue;
      for (const pdb of this.#index.of(pod)) this.#demand(pdb).by ??= `a pod moved off ${move.node}`;
    }
  }

  *#claimForFlights(): Work<Map<string, { nodeName: string; owner: string }[]>> {
    const departed = new Map<string, { nodeName: string; owner: string }[]>();
    for (const flight of this.#census.flights.values()) {
      yield;
      if (this.#isStalled(flight)) continue;
      const { nodeName, record } = flight;
      const pods = this.#cluster.podsOn(nodeName).filter(isWorkload);
      const left = podsToMove(pods, record?.status.policy);
      for (const pod of left) this.#claim(this.#index.of(pod), 'toEvict', nodeName);
      for (const pod of pods) if (pod.deletion) this.#claim(this.#index.of(pod), 'evicted', nodeName);
      // A node that other pods still hold may stay for days, and must not keep the allowance of those that have gone.
      if (left.length > 0) continue;
      const present = new Set(pods.map(({ uid }) => uid));
      for (const entry of record?.status.pods ?? []) {
        if (entry.role === 'Daemon' || !entry.owner || present.has(entry.uid) || !this.#isRecent(entry)) continue;
        departed.set(entry.namespace, departed.get(entry.namespace) ?? []);
        departed.get(entry.namespace)?.push({ nodeName, owner: entry.owner });
      }
    }
    return departed;
  }

  #isRecent({ at, gracePeriodSeconds = 0 }: PodEntry): boolean {
    return at === undefined || this.#alarm.isBefore(toMs(at) + gracePeriodSeconds * SECOND_MS + WIND_DOWN_MS);
  }

  #isStalled({ record }: Flight): boolean {
    if (!record) return false;
    const { startedAt, deadline, hold, pods = [] } = record.status;
    const times = [startedAt, hold ? undefined : deadline, ...pods.map(({ at }) => at)];
    const latestMs = Math.max(record.admittedAtMs ?? record.createdAtMs, ...times.map((time) => toMs(time) ?? 0));
    return !this.#alarm.isBefore(latestMs + STALLED_MS);
  }
}
