import type { V1Deployment } from '@kubernetes/client-node';
import { type NamespacedIdentity, namespacedIdentityOf, type Wire } from './object.ts';

export interface Deployment extends NamespacedIdentity {
  readonly replicas: number;
  readonly recreate: boolean;
  /** Pods of an older template still exist, or the controller has not seen the latest spec. */
  readonly rollingOut: boolean;
}

export function projectDeployment({ metadata, spec, status }: Wire<V1Deployment>): Deployment {
  return {
    ...namespacedIdentityOf(metadata),
    replicas: spec?.replicas ?? 1,
    recreate: spec?.strategy?.type === 'Recreate',
    rollingOut:
      status !== undefined &&
      ((status.observedGeneration ?? 0) < (metadata?.generation ?? 0) ||
        (status.replicas ?? 0) > (status.updatedReplicas ?? 0)),
  };
}
