import { isDeepStrictEqual } from 'node:util';
import { SECOND_MS } from '@lastcall/api';
import { type Node, type Pool, STALE_AFTER_MS, type Witness } from '@lastcall/core';
import type { WorkQueue } from '@lastcall/kube';
import type { LiveCloudFacts } from '../cloud/index.ts';
import type { Context } from '../context.ts';
import type { Change } from '../live-cluster.ts';
import type { Agenda } from './agenda.ts';
import type { DueTaints } from './due-taints.ts';

const TICK_MS = SECOND_MS;

export interface Listeners {
  readonly queue: WorkQueue;
  readonly agenda: Agenda;
  readonly witness: Witness;
  /** Absent in a dry run. */
  readonly taints: DueTaints | undefined;
}

/** A kubelet rewrites its Node every few minutes with nothing new in it. */
function isHeartbeat(before: Node | undefined, after: Node | undefined): boolean {
  return !!before && !!after && isDeepStrictEqual({ ...before, resourceVersion: after.resourceVersion }, after);
}

function isEdit(before: Pool | undefined, after: Pool | undefined): boolean {
  const settings = (pool: Pool | undefined): unknown => [pool?.uid, pool?.generation, pool?.annotations];
  return !isDeepStrictEqual(settings(before), settings(after));
}

/** Books decisions for what changes, until the returned function is called. */
export function watchFleet(context: Context, facts: LiveCloudFacts, listeners: Listeners): () => void {
  const { cluster } = context;
  const { queue, agenda, witness, taints } = listeners;
  const sweep = (): void => {
    if (taints) for (const node of cluster.nodes()) taints.sweep(node);
  };

  const onChange = ({ kind, before, after }: Change): void => {
    switch (kind) {
      case 'pods':
        agenda.podsChanged(witness.sawPod(before, after, context.nowMs()));
        return;
      case 'pdbs':
      case 'volumeClaims':
      case 'volumes':
        agenda.podsChanged(false);
        return;
      case 'disruptions':
        witness.sawRecord(before, after, context.nowMs());
        agenda.changed();
        return;
      case 'nodes':
        if (isHeartbeat(before, after)) return;
        if (after) taints?.sweep(after);
        agenda.changed();
        return;
      case 'pools':
        if (isEdit(before, after)) {
          queue.add((after ?? before)?.name ?? '');
          sweep();
        }
        agenda.changed();
        return;
      case 'attachments':
      case 'deployments':
        return;
    }
  };

  let stale = false;
  const timer = setInterval(() => {
    witness.forget(cluster, context.nowMs());
    const wasStale = stale;
    stale = cluster.staleForMs() > STALE_AFTER_MS;
    if (stale !== wasStale) agenda.changed();
  }, TICK_MS);
  const subscriptions = [cluster.subscribe(onChange), facts.subscribe(() => agenda.changed())];
  for (const { name } of cluster.pools()) queue.add(name);
  sweep();
  return () => {
    clearInterval(timer);
    for (const unsubscribe of subscriptions) unsubscribe();
  };
}
