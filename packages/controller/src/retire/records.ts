import {
  API_VERSION,
  FINALIZER,
  NODE_DISRUPTIONS,
  type NodeDisruption,
  type NodeDisruptionStatus,
} from '@lastcall/api';
import { type Disruption, finalizerPatch, noticesBetween, projectDisruption } from '@lastcall/core';
import { hasStatus, type ObjectReference } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { patchObject, URGENT } from './carry-out.ts';

/** Runs a write that has a precondition. When that fails, the record is read again and the result is undefined. */
async function unlessChanged<T>(context: Context, record: Disruption, write: Promise<T>): Promise<T | undefined> {
  try {
    return await write;
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
    await context.cluster.reread('disruptions', record, URGENT);
    return undefined;
  }
}

function announce({ events, log }: Context, record: Disruption, status: NodeDisruptionStatus): void {
  const { name, uid, spec } = record;
  const fields = { node: spec.nodeName, disruption: name };
  if (status.phase !== record.status.phase)
    log.info({ ...fields, phase: status.phase }, status.message ?? 'phase changed');
  for (const { pod, severity, reason, message } of noticesBetween(spec.nodeName, record.status, status)) {
    const regarding: ObjectReference = pod
      ? { apiVersion: 'v1', kind: 'Pod', namespace: pod.namespace, name: pod.name, uid: pod.uid }
      : { apiVersion: API_VERSION, kind: NODE_DISRUPTIONS.kind, name, uid };
    events.record({ regarding, type: severity, reason, message });
    const details = pod && {
      pod: `${pod.namespace}/${pod.name}`,
      gracePeriodSeconds: pod.gracePeriodSeconds,
      pdbs: pod.pdbs,
    };
    log[severity === 'Warning' ? 'warn' : 'info']({ ...fields, ...details, event: reason }, message);
  }
}

/** Stores a status on exactly this version of the record, and announces what it changes. False if the record had changed. */
export async function storeStatus(
  context: Context,
  record: Disruption,
  status: NodeDisruptionStatus,
  onSend: () => void,
): Promise<boolean> {
  const { name, uid, resourceVersion, spec } = record;
  const object = {
    apiVersion: API_VERSION,
    kind: NODE_DISRUPTIONS.kind,
    metadata: { name, uid, resourceVersion },
    spec,
    status,
  };
  const write = context.client.replace<NodeDisruption>(
    NODE_DISRUPTIONS,
    { name, subresource: 'status' },
    () => {
      onSend();
      return object;
    },
    URGENT,
  );
  const stored = await unlessChanged(context, record, write);
  if (!stored) return false;
  context.cluster.caches.disruptions.observe(stored);
  announce(context, record, projectDisruption(stored).status);
  return true;
}

export function isPinned(record: Disruption): boolean {
  return record.finalizers.includes(FINALIZER);
}

export async function setPinned(context: Context, record: Disruption, pinned: boolean): Promise<void> {
  const patched = await patchObject(context, 'disruptions', record, finalizerPatch(record, pinned));
  // The reply to the patch that lets a deleted object go still shows the object, finalizer and all.
  if (patched && !pinned && record.deleted) await context.cluster.reread('disruptions', record, URGENT);
}

/** The precondition makes the API server check the TTL's grounds afresh: any edit since, and nothing is deleted. */
export async function deleteExpired(context: Context, record: Disruption): Promise<void> {
  const { name, uid, resourceVersion } = record;
  const write = context.client.delete(NODE_DISRUPTIONS, { name }, { preconditions: { uid, resourceVersion } });
  if (await unlessChanged(context, record, write)) context.log.debug({ disruption: name }, 'deleted an expired record');
}
