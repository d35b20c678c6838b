import { DRAIN_DEFAULTS, type DrainPolicy, parseDuration, SECOND_MS, TAINTS, toMs } from '@lastcall/api';
import { tolerates } from '../fit/index.ts';
import {
  type Attachment,
  type Cluster,
  isDaemon,
  isSkipped,
  isWorkload,
  type Pod,
  templateOf,
  volumesOf,
} from '../model/index.ts';
import type { Pass } from './pass.ts';
import { longestGraceMs, type Needs } from './schedule.ts';

/** How long the scheduler may go on binding pods to a node after its cordon. */
export const BINDING_LAG_MS = SECOND_MS;
const DETACH_RESERVE_MS = 30 * SECOND_MS;

/** The topic on which changes to the pods of this pod's workload are announced. */
export function siblingsTopic(pod: Pod): string {
  return `Pods ${pod.namespace}/${templateOf(pod)?.deployment ?? pod.traits.owner?.uid ?? pod.uid}`;
}

/** The other pods of a pod's workload that are Ready and are here to stay. */
export function readySiblings(pass: Pass, pod: Pod): Pod[] {
  const topic = siblingsTopic(pod);
  pass.interests.add(topic);
  return pass.cluster
    .podsIn(pod.namespace)
    .filter((other) => other.ready && !other.deletion && !other.traits.surgedFrom && other.uid !== pod.uid)
    .filter((other) => siblingsTopic(other) === topic && pass.cluster.node(other.nodeName)?.cordoned !== true);
}

export function isSelf({ settings: { self } }: Pass, pod: Pod): boolean {
  return self?.name === pod.name && self.namespace === pod.namespace;
}

export function toleratesCordon(pod: Pod): boolean {
  return tolerates(pod.traits.placement, { key: TAINTS.cordon, effect: 'NoSchedule' });
}

/** A workload pod that is meant to go down with the instance: by a drain rule, or our own with no standby. */
export function staysToTheEnd(pass: Pass, pod: Pod): boolean {
  return isSkipped(pod, pass.policy) || (isSelf(pass, pod) && readySiblings(pass, pod).length === 0);
}

/** The workload pods that are to be removed at some point. */
export function workloadsOf(pass: Pass): Pod[] {
  return pass.pods.filter((pod) => isWorkload(pod) && !staysToTheEnd(pass, pod));
}

/** A replacement that came back to this node. Evicting it now would only bring another. */
export function isLatecomer(pass: Pass, pod: Pod): boolean {
  if (!pass.roster.replaces(pod, 'Workload')) return false;
  const cordonedAtMs = toMs(pass.claim?.cordonedAt ?? pass.status.startedAt) ?? pass.nowMs;
  // A creationTimestamp is rounded down to the second.
  return toleratesCordon(pod)
    ? pod.createdAtMs > cordonedAtMs - SECOND_MS
    : pod.createdAtMs > cordonedAtMs + BINDING_LAG_MS;
}

export type DaemonTier = 'ordinary' | 'critical' | 'host';

export function daemonsOf(pods: readonly Pod[], policy: DrainPolicy, tier: DaemonTier): Pod[] {
  return pods.filter((pod) => {
    const { critical, hostNetwork } = pod.traits;
    return (
      isDaemon(pod) && tier === (critical ? (hostNetwork ? 'host' : 'critical') : 'ordinary') && !isSkipped(pod, policy)
    );
  });
}

/** The node's attachments, less those that the pods which stay still use. */
export function attachmentsToClear(cluster: Cluster, nodeName: string, staying: readonly Pod[]): Attachment[] {
  const inUse = new Set(staying.filter(({ phase }) => phase !== 'Finished').flatMap((pod) => volumesOf(cluster, pod)));
  return cluster.attachmentsOn(nodeName).filter(({ volumeName }) => !volumeName || !inUse.has(volumeName));
}

export function loadBalancerDelayMs(policy: DrainPolicy): number {
  return parseDuration(policy.loadBalancerDrainDelay ?? DRAIN_DEFAULTS.loadBalancerDrainDelay);
}

/** How long the steps after the drain would like to have on this node. */
export function needsOf(cluster: Cluster, nodeName: string, policy: DrainPolicy): Needs {
  const pods = cluster.podsOn(nodeName);
  const staying = pods.filter((pod) => !isWorkload(pod) || isSkipped(pod, policy));
  const hasVolumes = attachmentsToClear(cluster, nodeName, staying).length > 0;
  return {
    detachMs: Math.max(loadBalancerDelayMs(policy), hasVolumes ? DETACH_RESERVE_MS : 0),
    daemonsMs: longestGraceMs(daemonsOf(pods, policy, 'ordinary')),
    criticalDaemonsMs: longestGraceMs(daemonsOf(pods, policy, 'critical')),
    hostDaemonsMs: longestGraceMs(daemonsOf(pods, policy, 'host')),
  };
}
