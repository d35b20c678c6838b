import { createHash } from 'node:crypto';
import {
  ANNOTATIONS,
  API_VERSION,
  FINALIZER,
  MINUTE_MS,
  NODE_DISRUPTIONS,
  type NodeDisruptionSpec,
  parseTime,
  SECOND_MS,
  toMs,
  toTime,
} from '@lastcall/api';
import {
  belongsToCluster,
  type CloudNotice,
  isActive,
  isPastDraining,
  membershipOf,
  type Node,
  nodeOfInstance,
} from '@lastcall/core';
import { resources } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { URGENT } from '../retire/carry-out.ts';
import { createRecord } from './create-record.ts';
import type { EarlyNotices } from './early-notices.ts';

const INTERRUPTION_NOTICE_MS = 2 * MINUTE_MS;
/** A Node that is Ready this long after its instance was to go has outlived the notice, as after a stop and a start. */
const STALE_AFTER_MS = 10 * MINUTE_MS;

type NoticeOf<Type extends CloudNotice['type']> = Extract<CloudNotice, { type: Type }>;

function report({ events, log }: Context, node: Node, reason: string, message: string, dedupeKey: string): void {
  const regarding = { apiVersion: 'v1', kind: 'Node', name: node.name, uid: node.uid };
  events.record({ regarding, type: 'Warning', reason, message, dedupeKey });
  log.info({ node: node.name, instance: node.instanceId, event: reason }, message);
}

function interrupt(context: Context, name: string, node: Node, spec: Partial<NodeDisruptionSpec>): Promise<boolean> {
  return createRecord(context, {
    apiVersion: API_VERSION,
    kind: NODE_DISRUPTIONS.kind,
    metadata: { name, finalizers: [FINALIZER] },
    spec: { nodeName: node.name, reason: 'Interrupted', ...spec },
  });
}

/** An instance that was stopped, and has started again, can be interrupted again while its first record is still kept. */
function interruptionName({ cluster }: Context, { instanceId, atMs }: NoticeOf<'Interruption'>): string {
  const name = `interrupted-${instanceId}`;
  const first = cluster.caches.disruptions.get(name);
  const isAnother = first && !isActive(first) && (toMs(first.spec.notAfter) ?? 0) < atMs;
  return isAnother ? `${name}-${Math.floor(atMs / SECOND_MS)}` : name;
}

async function onInterruption(context: Context, node: Node, notice: NoticeOf<'Interruption'>): Promise<void> {
  const { instanceId, cause, atMs } = notice;
  const notAfterMs = Math.min(atMs, context.nowMs()) + INTERRUPTION_NOTICE_MS;
  if (node.ready && context.nowMs() > notAfterMs + STALE_AFTER_MS) {
    context.log.warn({ node: node.name, instance: instanceId }, 'dropping an interruption notice that is long past');
    return;
  }
  const name = interruptionName(context, notice);
  const notAfter = toTime(notAfterMs);
  if (await interrupt(context, name, node, { notAfter })) {
    report(context, node, 'Interrupted', `EC2 takes ${instanceId} back at ${notAfter} (${cause})`, name);
    return;
  }
  const record = context.cluster.caches.disruptions.get(name);
  if (!record || (toMs(record.spec.notAfter) ?? 0) <= notAfterMs) return;
  const patch = { metadata: { uid: record.uid }, spec: { notAfter } };
  await context.client.patch(NODE_DISRUPTIONS, { name }, 'merge', patch, URGENT);
}

/** Sets a time on the Node, unless it has an earlier one: notices come in any order, and the earlier is the safer. */
async function noteTime(context: Context, node: Node, key: string, atMs: number): Promise<void> {
  if ((parseTime(node.annotations[key] ?? '') ?? Number.POSITIVE_INFINITY) > atMs) {
    await annotate(context, node, key, toTime(atMs));
  }
}

async function annotate({ client, cluster }: Context, node: Node, key: string, value: string | null): Promise<void> {
  const patch = { metadata: { uid: node.uid, annotations: { [key]: value } } };
  cluster.caches.nodes.observe(await client.patch(resources.nodes, { name: node.name }, 'merge', patch));
}

async function onMaintenance(context: Context, node: Node, notice: NoticeOf<'Maintenance'>): Promise<void> {
  const at = toTime(notice.startMs);
  if (notice.over) {
    if (node.annotations[ANNOTATIONS.maintenanceAt] === at)
      await annotate(context, node, ANNOTATIONS.maintenanceAt, null);
    return;
  }
  await noteTime(context, node, ANNOTATIONS.maintenanceAt, notice.startMs);
  report(context, node, 'MaintenanceScheduled', `AWS has scheduled ${notice.code} for ${at}`, at);
}

/** A notice is only a hint to look: a record for an instance that still runs would drain it. */
async function onStateChange(context: Context, node: Node, notice: NoticeOf<'StateChange'>): Promise<void> {
  const { instanceId, state, atMs } = notice;
  if (state === 'stopping' || state === 'stopped') {
    const message = `instance ${instanceId} is ${state}; Lastcall does not terminate it for that`;
    report(context, node, 'InstanceStopped', message, `${state} ${atMs}`);
  }
  if (state !== 'terminated' || isPastDraining(context.cluster, node.name)) return;
  const actual = (await context.cloud.describeInstance(instanceId))?.state;
  if (actual === 'terminated' || actual === 'shutting-down') {
    await interrupt(context, `terminated-${instanceId}`, node, {});
  } else {
    context.log.warn({ node: node.name, state: actual }, 'a notice says terminated, but EC2 does not; dropping it');
  }
}

async function onLifecycleAction(
  context: Context,
  node: Node | undefined,
  { instanceId, action }: NoticeOf<'LifecycleAction'>,
): Promise<void> {
  const { cloud, cluster, settings, log } = context;
  if (action.hook !== settings.lifecycleHook) return;
  const attempt = createHash('sha256')
    .update(action.token ?? '')
    .digest('hex')
    .slice(0, 6);
  const name = `lifecycle-${instanceId}-${attempt}`;
  if (cluster.caches.disruptions.get(name)) return;
  if (node && !isPastDraining(cluster, node.name)) {
    if (await interrupt(context, name, node, { lifecycleAction: action })) {
      report(context, node, 'Interrupted', `the group ${action.group} is terminating ${instanceId}`, name);
    }
    return;
  }
  // Another cluster's Lastcall may use a hook of the same name, and be draining the node.
  const instance = node ? undefined : await cloud.describeInstance(instanceId);
  if (instance && instance.state !== 'terminated' && !belongsToCluster(instance, settings.clusterName)) return;
  if (!context.isLeader()) throw new Error('this process is no longer the leader');
  await cloud.groups.complete(action);
  log.info({ instance: instanceId, group: action.group }, 'completed a lifecycle action; there is nothing to drain');
}

/** Resolves once the notice's effect is stored. Acting on the same notice again changes nothing. */
export async function actOn(context: Context, notice: CloudNotice, early: EarlyNotices): Promise<void> {
  const found = nodeOfInstance(context.cluster, notice.instanceId);
  const node = found && membershipOf(context.cluster, found).type === 'Managed' ? found : undefined;
  context.log.debug({ notice: notice.type, instance: notice.instanceId, node: node?.name }, 'received a notice');
  if (notice.type === 'LifecycleAction') return onLifecycleAction(context, node, notice);
  if (!node) return notice.type === 'StateChange' ? undefined : early.keep(notice, context.nowMs());
  switch (notice.type) {
    case 'Interruption':
      return onInterruption(context, node, notice);
    case 'Maintenance':
      return onMaintenance(context, node, notice);
    case 'StateChange':
      return onStateChange(context, node, notice);
    case 'Rebalance':
      await noteTime(context, node, ANNOTATIONS.rebalanceRecommendedAt, notice.atMs);
      return report(context, node, 'RebalanceRecommended', 'EC2 expects to interrupt this instance', notice.instanceId);
  }
}
