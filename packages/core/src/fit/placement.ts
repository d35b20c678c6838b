import type { V1Pod, V1Toleration } from '@kubernetes/client-node';
import type { Wire } from '../model/object.ts';

/** What the scheduler looks at in a pod. Plain JSON, and equal for the pods of one template. */
export interface Placement {
  readonly tolerations: readonly V1Toleration[];
}

export function placementOf(pod: Wire<V1Pod>): Placement {
  return { tolerations: pod.spec?.tolerations ?? [] };
}

export function tolerates(placement: Placement, taint: { key: string; value?: string; effect: string }): boolean {
  return placement.tolerations.some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}
