import { type DrainPolicy, type DrainRule, matchesSelector } from '@lastcall/api';
import type { Pod } from './pod.ts';

/** A pod that keeps a node from being empty. */
export function isWorkload(pod: Pod): boolean {
  return pod.traits.role === 'workload' && pod.phase !== 'Finished';
}

export function isDaemon(pod: Pod): boolean {
  return pod.traits.role === 'daemon' && pod.phase !== 'Finished';
}

/** Never 0: that would drop the pod from the API while it still runs. */
export function wholeGraceSeconds(pod: Pod): number {
  return Math.max(1, pod.traits.graceSeconds);
}

export function drainRuleFor(pod: Pod, policy: DrainPolicy | undefined): DrainRule | undefined {
  return policy?.drainRules?.find(
    ({ namespaces, podSelector }) =>
      (!namespaces?.length || namespaces.includes(pod.namespace)) && matchesSelector(podSelector ?? {}, pod.labels),
  );
}

export function isSkipped(pod: Pod, policy: DrainPolicy | undefined): boolean {
  return drainRuleFor(pod, policy)?.behavior === 'Skip';
}

export interface Protection {
  /** The annotation or rule that protects the pod. */
  readonly by: string;
  /** Infinity when it does not run out. */
  readonly untilMs: number;
}

/** What keeps a workload pod from being evicted now. Daemons are never protected: they would hold a node for ever. */
export function protectionOf(pod: Pod, policy: DrainPolicy | undefined, nowMs: number): Protection | undefined {
  if (!isWorkload(pod) || pod.deletion) return undefined;
  const behavior = drainRuleFor(pod, policy)?.behavior;
  if (behavior === 'Skip') return undefined;
  if (behavior === 'WaitCompleted') return { by: 'a WaitCompleted drain rule', untilMs: Number.POSITIVE_INFINITY };
  const { protection } = pod.traits;
  if (!protection) return undefined;
  const untilMs = (pod.startedAtMs ?? pod.createdAtMs) + (protection.forMs ?? Number.POSITIVE_INFINITY);
  return nowMs < untilMs ? { by: protection.annotation, untilMs } : undefined;
}
