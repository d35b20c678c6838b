import { FINALIZER, type Phase, SECOND_MS, toMs } from '@lastcall/api';
import { type Disruption, isLeading, type Kind, MemoryCluster, type Node, type Pod } from '../model/index.ts';
import { type Assumptions, readyAfter } from './assumptions.ts';
import type { ForecastOptions } from './forecast.ts';

/** Only the simulated cloud ever compares it. */
const STAND_IN_ADDRESS = '192.0.2.1';

/** A manifest without a creation time is projected as 0. */
function createdBy(createdAtMs: number, nowMs: number): number {
  return Math.min(createdAtMs || nowMs, nowMs);
}

function completeNode(node: Node, nowMs: number): Node {
  const createdAtMs = createdBy(node.createdAtMs, nowMs);
  return {
    ...node,
    createdAtMs,
    conditions: node.conditions.map((condition) => ({ ...condition, sinceMs: condition.sinceMs || createdAtMs })),
    instanceId: node.instanceId ?? `i-of-${node.name}`,
    addresses: node.addresses.length > 0 ? node.addresses : [STAND_IN_ADDRESS],
    // Without it, a Node that is being deleted would vanish at its first patch.
    finalizers: node.deletedAtMs !== undefined && node.finalizers.length === 0 ? [FINALIZER] : node.finalizers,
  };
}

/** A forecast reads no cloud, so a record loses its group, and a replacement that it waits for counts as Ready. */
function completeRecord(record: Disruption, nowMs: number): Disruption {
  const phase: Phase | undefined = record.status.phase === 'Replacing' ? 'Cordoning' : record.status.phase;
  return {
    ...record,
    createdAtMs: createdBy(record.createdAtMs, nowMs),
    status: { ...record.status, phase, group: undefined, replacement: undefined, groupChange: undefined },
  };
}

/** By the UID of a workload, since when a disruption under way has been moving its pods. */
function movingSince(cluster: MemoryCluster): Map<string | undefined, number> {
  const since = new Map<string | undefined, number>();
  for (const { status } of cluster.disruptions().filter(isLeading)) {
    const moved = (status.pods ?? []).filter(({ owner, unready }) => owner && !unready);
    for (const { owner } of moved) since.set(owner, toMs(status.startedAt) ?? Number.POSITIVE_INFINITY);
  }
  return since;
}

/** A copy of the snapshot for a simulation to change, with what hand-written manifests leave out filled in. */
export function prepare(source: MemoryCluster, nowMs: number): MemoryCluster {
  const copy = new MemoryCluster();
  const since = movingSince(source);
  const completePod = (pod: Pod): Pod => {
    // The replacement of a pod that has just been moved is starting, where another unready pod is taken to be broken.
    const isNew = pod.createdAtMs + SECOND_MS > (since.get(pod.traits.owner?.uid) ?? Number.POSITIVE_INFINITY);
    const phase = isNew && pod.phase === 'Running' && !pod.ready ? 'Pending' : pod.phase;
    return { ...pod, phase, createdAtMs: createdBy(pod.createdAtMs, nowMs) };
  };
  for (const node of source.nodes()) copy.tables.nodes.set(completeNode(node, nowMs));
  for (const record of source.disruptions()) copy.tables.disruptions.set(completeRecord(record, nowMs));
  for (const pod of source.tables.pods.values()) copy.tables.pods.set(completePod(pod));
  for (const kind of ['pools', 'pdbs', 'attachments', 'volumeClaims', 'volumes', 'deployments'] satisfies Kind[]) {
    for (const item of source.tables[kind].values()) copy.tables[kind].set(item as never);
  }
  return copy;
}

export function assumptionsFor(cluster: MemoryCluster, { readyMs, stopMs }: ForecastOptions): Partial<Assumptions> {
  const silent = new Set(cluster.nodes().flatMap(({ name, ready }) => (ready ? [] : name)));
  return { readyMs: readyAfter(readyMs), stopMs: () => stopMs, kubeletWorks: (name) => !silent.has(name) };
}
