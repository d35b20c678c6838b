import { API_VERSION, NODE_DISRUPTIONS, NODE_POOLS, type NodePoolStatus } from '@lastcall/api';
import type { Pool, StartEffect } from '@lastcall/core';
import { hasStatus, type ObjectReference } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { describeError } from '../errors.ts';

function referenceTo({ name, uid }: Pool): ObjectReference {
  return { apiVersion: API_VERSION, kind: NODE_POOLS.kind, name, uid };
}

/** Says when a condition turns bad, or bad for another reason, and when it recovers. */
export function announceConditions({ events, log, settings }: Context, pool: Pool, status: NodePoolStatus): void {
  for (const { type, status: holds, reason, message, lastTransitionTime } of status.conditions ?? []) {
    const before = pool.status.conditions?.find((condition) => condition.type === type);
    const bad = (holds === 'True') !== (type === 'Ready');
    if (before ? before.reason === reason : !bad) continue;
    const text = `${type} is ${holds}${message && `: ${message}`}`;
    log[bad ? 'warn' : 'info']({ pool: pool.name, event: reason }, text);
    if (!bad || settings.dryRun) continue;
    events.record({
      regarding: referenceTo(pool),
      type: 'Warning',
      reason,
      message: text,
      dedupeKey: lastTransitionTime,
    });
  }
}

/** Stores a status on exactly this version of the pool. False if the pool had changed. */
export async function storePoolStatus(context: Context, pool: Pool, status: NodePoolStatus): Promise<boolean> {
  const { client, cluster } = context;
  const { name, uid, resourceVersion } = pool;
  const object = { apiVersion: API_VERSION, kind: NODE_POOLS.kind, metadata: { name, uid, resourceVersion }, status };
  try {
    cluster.caches.pools.observe(await client.replace(NODE_POOLS, { name, subresource: 'status' }, object));
  } catch (error) {
    if (!hasStatus(error, 404, 409)) throw error;
    await cluster.reread('pools', pool);
    return false;
  }
  announceConditions(context, pool, status);
  return true;
}

/** Creates or admits one record. Both are safe to repeat. */
export async function start(context: Context, pool: Pool, effect: StartEffect): Promise<void> {
  const { client, cluster, events, log } = context;
  const { node, reason, why } = effect;
  const name = effect.type === 'Create' ? (effect.manifest.metadata.name ?? '') : effect.record.name;
  const regarding = { apiVersion: 'v1', kind: 'Node', name: node.name, uid: node.uid };
  try {
    const write =
      effect.type === 'Create'
        ? client.create(NODE_DISRUPTIONS, effect.manifest)
        : client.patch(NODE_DISRUPTIONS, { name }, 'merge', effect.patch);
    cluster.caches.disruptions.observe(await write);
  } catch (error) {
    if (hasStatus(error, 404, 409)) return void (await cluster.reread('disruptions', { name }));
    const message = `cannot start node ${node.name}: ${describeError(error)}`;
    events.record({
      regarding: referenceTo(pool),
      type: 'Warning',
      reason: 'StartFailed',
      message,
      dedupeKey: node.uid,
    });
    throw error;
  }
  const message = `NodePool ${pool.name} starts ${name} (${reason}): ${why}`;
  log.info({ pool: pool.name, node: node.name, disruption: name, event: 'Chosen' }, message);
  events.record({ regarding, type: 'Normal', reason: 'Chosen', message, dedupeKey: name });
}
