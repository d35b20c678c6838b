import { MINUTE_MS, toTime } from '@lastcall/api';
import { type Cluster, type Disruption, isActive, isWorkload, type Pod } from '../model/index.ts';
import type { History } from './input.ts';

/** Long enough for any pool's ledger to have taken a vanished record in, also through an outage of the API server. */
const KEEP_MS = 10 * MINUTE_MS;

function hostOf(pod: Pod | undefined): string | undefined {
  return pod && isWorkload(pod) && pod.nodeName !== '' ? pod.nodeName : undefined;
}

/** Builds the history from the changes to the snapshot. */
export class Witness implements History {
  readonly #podsChangedAtMs = new Map<string, number>();
  readonly #vanished = new Map<Disruption, number>();
  #forgetAtMs = 0;

  constructor(readonly sinceMs: number) {}

  podsChangedAtMs(nodeName: string): number | undefined {
    return this.#podsChangedAtMs.get(nodeName);
  }

  vanished(): Iterable<Disruption> {
    return this.#vanished.keys();
  }

  /** Says whether the workload pods of a node have changed. */
  sawPod(before: Pod | undefined, after: Pod | undefined, nowMs: number): boolean {
    const [from, to] = [hostOf(before), hostOf(after)];
    if (from === to && (from === undefined || before?.uid === after?.uid)) return false;
    for (const nodeName of [from, to]) if (nodeName) this.#podsChangedAtMs.set(nodeName, nowMs);
    return true;
  }

  sawRecord(before: Disruption | undefined, after: Disruption | undefined, nowMs: number): void {
    if (!before || before.uid === after?.uid) return;
    // A record that goes before it has finished was called off by whoever deleted it.
    const ending = isActive(before) && { phase: 'Cancelled' as const, finishedAt: toTime(nowMs) };
    this.#vanished.set({ ...before, status: { ...before.status, ...ending } }, nowMs);
  }

  /** Keeps memory flat. */
  forget(cluster: Pick<Cluster, 'node'>, nowMs: number): void {
    if (nowMs < this.#forgetAtMs) return;
    this.#forgetAtMs = nowMs + MINUTE_MS;
    for (const name of this.#podsChangedAtMs.keys()) if (!cluster.node(name)) this.#podsChangedAtMs.delete(name);
    for (const [record, atMs] of this.#vanished) if (atMs + KEEP_MS < nowMs) this.#vanished.delete(record);
  }
}
