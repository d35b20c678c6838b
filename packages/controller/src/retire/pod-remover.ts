import {
  type Evict,
  evictionVerdict,
  type Force,
  graceSecondsFor,
  LAST_EVICTION_MS,
  type Outcome,
  type Pod,
  pdbsOf,
  projectPod,
} from '@lastcall/core';
import { ApiError, type CallOptions, hasStatus, Lane, pathOf, resources, TransportError } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { describeError } from '../errors.ts';
import { Allowances, Turnstile } from './pdb-gate.ts';

/** Bounds a last eviction together with its wait for a connection. */
const LAST_EVICTION_WITH_QUEUE_MS = 2 * LAST_EVICTION_MS;
const DELETE_TIMEOUT_MS = 5000;
/** Fewer than there are urgent connections, so that status writes and rereads never queue behind a mass forcing. */
const MOST_FORCES = 48;

type RawPod = Parameters<typeof projectPod>[0];

/** Thrown at the moment of sending, when the call is no longer wanted. */
class Withdrawn extends Error {}

/** Evicts and deletes pods, each with a UID precondition and a grace worked out as the request leaves. */
export class PodRemover {
  readonly #context: Context;
  /** Two evictions at once under one PDB conflict in the API server, which then sleeps 500 ms; so they take turns. */
  readonly #turns = new Turnstile();
  readonly #allowances = new Allowances();
  readonly forces = new Lane(MOST_FORCES);
  /** When a last eviction last got no answer in time. */
  #silentAtMs = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  evict(effect: Evict, isWanted: () => boolean): Promise<Outcome> {
    const send = async (): Promise<Outcome> => {
      const pod = this.#current(effect.pod) ?? effect.pod;
      const pdbs = pdbsOf(this.#context.cluster, pod);
      if (effect.ifAllowed && !this.#allowances.allows(pod, pdbs)) {
        return { type: 'Refused', message: "another pod took its PodDisruptionBudget's allowance" };
      }
      const outcome = await this.#send('eviction', effect, isWanted, {});
      for (const pdb of evictionVerdict(pod, pdbs) === 'spends' ? pdbs : []) {
        if (outcome.type === 'Told') this.#allowances.spend(pdb, 1);
        if (outcome.type === 'Refused') this.#allowances.spend(pdb, pdb.disruptionsAllowed);
      }
      return outcome;
    };
    const [pdb] = effect.pdbs;
    return pdb ? this.#turns.run(pdb.uid, send) : send();
  }

  /** Shares no queue with ordinary evictions, which may all be hanging. */
  force(effect: Force, isWanted: () => boolean): Promise<Outcome> {
    const askedAtMs = this.#context.nowMs();
    return this.forces.run(async () => {
      const eviction = await this.#evictLast(effect, isWanted, askedAtMs);
      if (eviction.type !== 'Refused' && eviction.type !== 'Failed') return eviction;
      const options = { priority: 'urgent', timeoutMs: DELETE_TIMEOUT_MS } as const;
      return this.#send('delete', effect, isWanted, options, eviction.message);
    }, undefined);
  }

  /** A pod that has had to queue still gets its eviction, unless evictions hang or its time has run out meanwhile. */
  async #evictLast(effect: Force, isWanted: () => boolean, askedAtMs: number): Promise<Outcome> {
    const { nowMs } = this.#context;
    const hopeless = nowMs() - this.#silentAtMs < LAST_EVICTION_WITH_QUEUE_MS || nowMs() >= effect.endMs;
    if (hopeless && nowMs() - askedAtMs >= LAST_EVICTION_WITH_QUEUE_MS) {
      return { type: 'Failed', message: 'there was no time left for a last eviction' };
    }
    const startedAtMs = nowMs();
    const signal = AbortSignal.timeout(LAST_EVICTION_WITH_QUEUE_MS);
    const send = (): Promise<Outcome> =>
      this.#send('eviction', effect, isWanted, { priority: 'urgent', timeoutMs: LAST_EVICTION_MS, signal });
    const pdbs = pdbsOf(this.#context.cluster, effect.pod);
    const contended = evictionVerdict(effect.pod, pdbs) === 'spends';
    const eviction = await (contended ? this.#turns.run(`last ${pdbs[0]?.uid}`, send) : send());
    if (eviction.type === 'Failed' && nowMs() - startedAtMs >= 0.9 * LAST_EVICTION_MS) this.#silentAtMs = nowMs();
    return eviction;
  }

  #current({ name, namespace, uid }: Pod): Pod | undefined {
    const pod = this.#context.cluster.caches.pods.get(name, namespace);
    return pod?.uid === uid ? pod : undefined;
  }

  async #send(
    how: 'eviction' | 'delete',
    { pod, endMs }: Evict | Force,
    isWanted: () => boolean,
    options: CallOptions,
    refusal?: string,
  ): Promise<Outcome> {
    const { client, cluster, nowMs } = this.#context;
    const { name, namespace, uid } = pod;
    let told = { atMs: 0, graceSeconds: 0 };
    const deleteOptions = (): object => {
      // The API server spends a PDB before it checks the UID, so a pod known to be replaced must not be asked for.
      const current = this.#current(pod);
      if (!current || current.deletion || !isWanted()) throw new Withdrawn();
      const atMs = nowMs();
      told = { atMs, graceSeconds: graceSecondsFor(pod, endMs, atMs) };
      return { gracePeriodSeconds: told.graceSeconds, preconditions: { uid } };
    };
    try {
      if (how === 'delete') {
        const reply = await client.delete<RawPod>(resources.pods, { name, namespace }, deleteOptions, options);
        // The last eviction was cut off, and had succeeded all the same.
        if (projectPod(reply).deletion?.byEviction) return { type: 'Told', ...told };
      } else {
        await client.request({
          ...options,
          method: 'POST',
          path: pathOf(resources.pods, { name, namespace, subresource: 'eviction' }),
          body: () => ({
            apiVersion: 'policy/v1',
            kind: 'Eviction',
            metadata: { name, namespace },
            deleteOptions: deleteOptions(),
          }),
        });
      }
      return { type: 'Told', ...told, refusal };
    } catch (error) {
      if (error instanceof Withdrawn) return { type: this.#current(pod) ? 'Stale' : 'Gone' };
      if (error instanceof ApiError && error.isBudgetRefusal) {
        return { type: 'Refused', message: error.causes[0]?.message ?? error.message };
      }
      // A 404 or 409 can also be about the PDB, so only the pod's absence is believed.
      if (hasStatus(error, 404, 409)) {
        await cluster.reread('pods', pod, options).catch(() => undefined);
        if (!this.#current(pod)) return { type: 'Gone' };
      }
      const silent = error instanceof TransportError && (error.kind === 'timeout' || error.kind === 'aborted');
      if (silent) return { type: 'Failed', message: `the ${how} got no answer in time` };
      return {
        type: 'Failed',
        message: error instanceof ApiError && error.status >= 500 ? error.message : describeError(error),
      };
    }
  }
}
