import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import { type LabelSelector, matchesSelector } from '@lastcall/api';
import { type NamespacedIdentity, namespacedIdentityOf, type Wire } from './object.ts';
import type { Pod } from './pod.ts';

export interface Pdb extends NamespacedIdentity {
  /** Absent selects no pod; empty selects the whole namespace. */
  readonly selector: LabelSelector | undefined;
  readonly minAvailable: number | string | undefined;
  readonly maxUnavailable: number | string | undefined;
  readonly alwaysAllowUnhealthy: boolean;
  /** False while the status lags the spec; the API server refuses evictions meanwhile. */
  readonly current: boolean;
  readonly disruptionsAllowed: number;
  readonly currentHealthy: number;
  readonly desiredHealthy: number;
  readonly expectedPods: number;
}

export function projectPdb({ metadata, spec, status }: Wire<V1PodDisruptionBudget>): Pdb {
  return {
    ...namespacedIdentityOf(metadata),
    selector: spec?.selector ?? undefined,
    minAvailable: spec?.minAvailable,
    maxUnavailable: spec?.maxUnavailable,
    alwaysAllowUnhealthy: spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow',
    current: (status?.observedGeneration ?? 0) >= (metadata?.generation ?? 0),
    disruptionsAllowed: status?.disruptionsAllowed ?? 0,
    currentHealthy: status?.currentHealthy ?? 0,
    desiredHealthy: status?.desiredHealthy ?? 0,
    expectedPods: status?.expectedPods ?? 0,
  };
}

export function selects(pdb: Pdb, pod: Pod): boolean {
  return pdb.namespace === pod.namespace && pdb.selector !== undefined && matchesSelector(pdb.selector, pod.labels);
}

/**
 * What the Eviction API would answer for a pod under these PDBs: `free` costs no allowance, `spends` costs one, and
 * `conflict` is the permanent error for a pod that two PDBs select.
 */
export function evictionVerdict(pod: Pod, pdbs: readonly Pdb[]): 'free' | 'spends' | 'refused' | 'conflict' {
  const [pdb] = pdbs;
  if (!pdb || pod.phase !== 'Running' || pod.deletion) return 'free';
  if (pdbs.length > 1) return 'conflict';
  const budgetHolds = pdb.currentHealthy >= pdb.desiredHealthy && pdb.desiredHealthy > 0;
  if (!pod.ready && (pdb.alwaysAllowUnhealthy || budgetHolds)) return 'free';
  return pdb.current && pdb.disruptionsAllowed > 0 ? 'spends' : 'refused';
}
