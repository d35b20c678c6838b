import type {
  V1NodeSelector,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1VolumeAttachment,
} from '@kubernetes/client-node';
import { type Identity, identityOf, type NamespacedIdentity, namespacedIdentityOf, type Wire } from './object.ts';
import { shared } from './shared.ts';

export interface VolumeClaim extends NamespacedIdentity {
  readonly volumeName: string | undefined;
  /** Only one node at a time can attach it. */
  readonly singleAttach: boolean;
}

export interface Volume extends Identity {
  readonly nodeAffinity: V1NodeSelector | undefined;
  /** The zone and region labels, which the scheduler honours beside the affinity. */
  readonly topologyLabels: Readonly<Record<string, string>>;
  readonly csiDriver: string | undefined;
}

export interface Attachment extends Identity {
  readonly nodeName: string;
  readonly volumeName: string | undefined;
}

export function projectVolumeClaim({ metadata, spec }: Wire<V1PersistentVolumeClaim>): VolumeClaim {
  return {
    ...namespacedIdentityOf(metadata),
    volumeName: spec?.volumeName,
    singleAttach: !spec?.accessModes?.some((mode) => mode.endsWith('Many')),
  };
}

export function projectVolume({ metadata, spec }: Wire<V1PersistentVolume>): Volume {
  const topology = Object.entries(metadata?.labels ?? {}).filter(([key]) => /kubernetes\.io\/(zone|region)$/.test(key));
  return {
    ...identityOf(metadata),
    nodeAffinity: spec?.nodeAffinity?.required && shared(spec.nodeAffinity.required),
    topologyLabels: shared(Object.fromEntries(topology)),
    csiDriver: spec?.csi?.driver,
  };
}

export function projectAttachment({ metadata, spec }: Wire<V1VolumeAttachment>): Attachment {
  return { ...identityOf(metadata), nodeName: spec.nodeName, volumeName: spec.source.persistentVolumeName };
}
