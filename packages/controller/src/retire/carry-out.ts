import { CloudError, type Effect, type KubeEffect, leftovers, type MergePatch, type Outcome } from '@lastcall/core';
import { hasStatus } from '@lastcall/kube';
import { carryOutInCloud } from '../cloud/carry-out.ts';
import type { Context } from '../context.ts';
import { describeError } from '../errors.ts';
import { WATCHED } from '../live-cluster.ts';
import type { PodRemover } from './pod-remover.ts';

const DONE = { type: 'Done' } as const;
/** A cordon or a taint must not queue behind evictions. */
export const URGENT = { priority: 'urgent' } as const;

/** Patches an object and shows the result in the snapshot. False when the object had changed, and has been read again. */
export async function patchObject(
  { client, cluster }: Context,
  kind: 'nodes' | 'pods' | 'disruptions',
  { name, namespace, uid }: { name: string; namespace?: string; uid: string },
  patch: MergePatch,
): Promise<boolean> {
  try {
    cluster.caches[kind].observe(await client.patch(WATCHED[kind], { name, namespace }, 'merge', patch, URGENT));
    return true;
  } catch (error) {
    // A UID that no longer matches is reported as an invalid change of that field.
    if (!hasStatus(error, 404, 409, 422)) throw error;
    const current = await cluster.reread(kind, { name, namespace }, URGENT);
    if (error.status === 422 && current?.uid === uid) throw error;
    return false;
  }
}

/** Deletes one object, by UID. That it is already gone or replaced is as good. */
async function deleteObject(
  { client }: Context,
  kind: 'nodes' | 'pods',
  { name, namespace, uid }: { name: string; namespace?: string; uid: string },
  options: object = {},
): Promise<void> {
  try {
    await client.delete(WATCHED[kind], { name, namespace }, { ...options, preconditions: { uid } });
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
  }
}

async function deleteLeftovers(
  context: Context,
  { nodeName, scope }: Extract<KubeEffect, { type: 'DeleteLeftovers' }>,
): Promise<void> {
  const { cluster } = context;
  // In this order: if there is no newer Node after the list, none of the listed pods can be a newer Node's.
  await cluster.rereadPodsOn(nodeName);
  const pods = cluster.podsOn(nodeName);
  if (pods.length === 0) return;
  const node = await cluster.reread('nodes', { name: nodeName });
  await Promise.all(
    leftovers(scope, pods, node).map((pod) => deleteObject(context, 'pods', pod, { gracePeriodSeconds: 0 })),
  );
}

async function perform(context: Context, pods: PodRemover, effect: Effect, isWanted: () => boolean): Promise<Outcome> {
  switch (effect.type) {
    case 'Evict':
      return pods.evict(effect, isWanted);
    case 'Force':
      return pods.force(effect, isWanted);
    case 'PatchNode':
      return (await patchObject(context, 'nodes', effect.node, effect.patch)) ? DONE : { type: 'Stale' };
    case 'PatchPod':
      return (await patchObject(context, 'pods', effect.pod, effect.patch)) ? DONE : { type: 'Stale' };
    case 'ReadPods':
      await context.cluster.rereadPodsOn(effect.nodeName, URGENT);
      return DONE;
    case 'ReadMembership':
      await context.cluster.rereadMembership(effect.nodeName, URGENT);
      return DONE;
    case 'DeleteNode':
      await deleteObject(context, 'nodes', effect.node);
      await context.cluster.reread('nodes', effect.node);
      return DONE;
    case 'DeleteLeftovers':
      await deleteLeftovers(context, effect);
      return DONE;
    default:
      return carryOutInCloud(context, effect);
  }
}

/** Carries out one effect. It never rejects: a failure is an outcome, which the next decision weighs. */
export function carryOut(
  context: Context,
  pods: PodRemover,
  effect: Effect,
  isWanted: () => boolean,
): Promise<Outcome> {
  return perform(context, pods, effect, isWanted).catch((error: unknown) => ({
    type: 'Failed',
    message: describeError(error),
    code: error instanceof CloudError ? error.code : undefined,
  }));
}
