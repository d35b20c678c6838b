import { API_VERSION, FINALIZER, NODE_DISRUPTIONS, type NodeDisruption } from '@lastcall/api';
import { type Cluster, isActive, isLeading, membershipOf, type Node } from '../model/index.ts';
import type { MergePatch } from './effects.ts';
import { isCancellable } from './machine.ts';
import { claimOf, finalizerPatch, releasePatch } from './marks.ts';

const LONGEST_NAME_PREFIX = 200;

export type GuardAction =
  /** Both rest on the absence of something, which the snapshot may simply not show yet; `confirm` on a fresh read. */
  | { readonly type: 'RemoveFinalizer' | 'Unmark'; readonly patch: MergePatch }
  | { readonly type: 'AddFinalizer'; readonly patch: MergePatch }
  | { readonly type: 'CreateRecord'; readonly record: NodeDisruption };

/** A name for a record of this node, which is valid however long the node's name is. */
export function recordName(nodeName: string, suffix: string): string {
  return `${nodeName.slice(0, LONGEST_NAME_PREFIX).replace(/[-.]+$/, '')}-${suffix}`;
}

/**
 * What a Node needs apart from its disruptions: the finalizer while it is managed or in flight, a record once it is
 * deleted, and no marks from a disruption that no longer exists.
 */
export function guardNode(cluster: Cluster, node: Node): GuardAction | undefined {
  const records = cluster
    .disruptionsOf(node.name)
    .filter(({ status }) => (status.target?.nodeUID ?? node.uid) === node.uid);
  const phase = records.find(isLeading)?.status.phase;
  const finalized = node.finalizers.includes(FINALIZER);
  const deleting = node.deletedAtMs !== undefined;
  if (phase && phase !== 'Undoing' && !isCancellable(phase)) return undefined;

  if (membershipOf(cluster, node).type !== 'Managed') {
    if (finalized && !phase) return { type: 'RemoveFinalizer', patch: finalizerPatch(node, false) };
  } else if (!finalized && !deleting) {
    return { type: 'AddFinalizer', patch: finalizerPatch(node, true) };
  } else if (finalized && deleting) {
    const earlier = records.filter(({ spec }) => spec.reason === 'Deleted');
    if (earlier.some(isActive)) return undefined;
    // The name is the same on every try, so a stale snapshot cannot make a second record.
    const name = recordName(
      node.name,
      `deleted-${node.uid.slice(0, 8)}${earlier.length > 0 ? `-${earlier.length}` : ''}`,
    );
    const spec = { nodeName: node.name, reason: 'Deleted' } as const;
    const metadata = { name, finalizers: [FINALIZER] };
    return { type: 'CreateRecord', record: { apiVersion: API_VERSION, kind: NODE_DISRUPTIONS.kind, metadata, spec } };
  }
  const patch = !phase && !deleting && claimOf(node) ? releasePatch(node) : undefined;
  return patch && { type: 'Unmark', patch };
}
