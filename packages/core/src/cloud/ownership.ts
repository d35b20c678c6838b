import type { Instance } from './port.ts';

export function belongsToCluster({ tags }: Instance, clusterName: string): boolean {
  return Object.hasOwn(tags, `kubernetes.io/cluster/${clusterName}`) || tags['eks:cluster-name'] === clusterName;
}
