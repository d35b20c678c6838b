import type { Replacement } from '@lastcall/api';
import { activeMembers, type Group, type Member } from '../cloud/index.ts';

export type Method = NonNullable<Replacement['method']>;

/** A group launches in the zone where it has fewest. A tie is worth a try only where that zone has just lost one. */
function wouldLaunchIn(group: Group, zone: string, method: Method): boolean {
  const members = activeMembers(group);
  const count = (name: string): number => members.filter((member) => member.zone === name).length;
  const margin = method === 'Detach' ? -1 : 1;
  return group.zones.every((other) => other === zone || count(zone) + margin <= count(other));
}

/** How to get a replacement for a member, or why none can be had first. */
export function chooseMethod(group: Group, member: Member, zone: string | undefined): Method | { why: string } {
  if (member.lifecycleState !== 'InService') return { why: `the instance is ${member.lifecycleState} in its group` };
  if (group.suspendedProcesses.includes('Launch')) return { why: 'the Launch process of the group is suspended' };
  if (group.weighted) return { why: 'the group counts capacity in weights, so one instance may not replace another' };
  const method = group.nodeGroup === undefined && !group.hasLoadBalancers ? 'Detach' : 'Grow';
  if (method === 'Grow' && group.desiredSize >= group.maxSize) {
    const kind = group.nodeGroup === undefined ? 'has load balancers' : 'is managed by EKS';
    return { why: `the group is at its maximum size, and nothing is detached from a group that ${kind}` };
  }
  if (zone !== undefined && !wouldLaunchIn(group, zone, method)) {
    return { why: `the volumes of the node are in ${zone}, and the group would launch in another zone` };
  }
  return method;
}
