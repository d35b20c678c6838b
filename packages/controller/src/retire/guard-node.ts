import { NODE_DISRUPTIONS } from '@lastcall/api';
import { claimOf, type GuardAction, guardNode, unsurgePatch } from '@lastcall/core';
import { hasStatus } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { patchObject, URGENT } from './carry-out.ts';

export function guardActionFor({ cluster }: Context, nodeName: string): GuardAction | undefined {
  const node = cluster.node(nodeName);
  return node && guardNode(cluster, node);
}

/** Comes before the Node's marks go, since they are all that shows that a disruption was abandoned here. */
async function handBackSurgedPods(context: Context, nodeName: string): Promise<void> {
  await Promise.all(
    context.cluster.podsOn(nodeName).map((pod) => {
      const patch = pod.deletion ? undefined : unsurgePatch(pod);
      return patch && patchObject(context, 'pods', pod, patch);
    }),
  );
}

/** Carries out what `guardNode` asks for. */
export async function guard(context: Context, nodeName: string): Promise<void> {
  const { client, cluster, log } = context;
  let action = guardActionFor(context, nodeName);
  if (action?.type === 'RemoveFinalizer' || action?.type === 'Unmark') {
    const before = cluster.node(nodeName);
    const claim = before && claimOf(before);
    await cluster.rereadMembership(nodeName);
    if (claim) await cluster.reread('disruptions', { name: claim.disruption });
    action = guardActionFor(context, nodeName);
  } else if (action?.type === 'CreateRecord' && cluster.disruptionsOf(nodeName).length > 0) {
    // An earlier record may have removed the Node that a silent watch still shows.
    await cluster.reread('nodes', { name: nodeName }, URGENT);
    action = guardActionFor(context, nodeName);
  }
  const node = cluster.node(nodeName);
  if (!action || !node) return;
  log.debug({ node: nodeName, action: action.type }, 'guarding the node');
  if (action.type === 'Unmark') await handBackSurgedPods(context, nodeName);
  if (action.type !== 'CreateRecord') {
    await patchObject(context, 'nodes', node, action.patch);
    return;
  }
  try {
    cluster.caches.disruptions.observe(await client.create(NODE_DISRUPTIONS, action.record, URGENT));
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    await cluster.reread('disruptions', { name: action.record.metadata.name ?? '' });
  }
}
