import { isFinal, type Phase } from '@lastcall/api';
import type { Cluster, Disruption } from '../model/index.ts';

const DRAINED: readonly (Phase | undefined)[] = ['Terminating', 'CleaningUp', 'Releasing'];

/** Whether Lastcall has asked for this node's instance to be terminated, or has seen it go. */
export function isPastDraining(cluster: Cluster, nodeName: string): boolean {
  return cluster.disruptionsOf(nodeName).some(({ status }) => DRAINED.includes(status.phase));
}

/** Whether the group may go on with the termination that this record's lifecycle action holds up. */
export function mayComplete(cluster: Cluster, record: Disruption): boolean {
  return isFinal(record.status.phase) || isPastDraining(cluster, record.spec.nodeName);
}
