import type { Instance } from './port.ts';

/** An instance names its cluster in the key of one tag, after this prefix, or in the value of the other. */
export const CLUSTER_TAGS = { prefix: 'kubernetes.io/cluster/', eks: 'eks:cluster-name' } as const;

export function belongsToCluster({ tags }: Instance, clusterName: string): boolean {
  return Object.hasOwn(tags, `${CLUSTER_TAGS.prefix}${clusterName}`) || tags[CLUSTER_TAGS.eks] === clusterName;
}
