import { type ChangeGroup, type CloudEffect, CloudError, type Groups, type Outcome } from '@lastcall/core';
import type { Context } from '../context.ts';

/** Makes one call to the cloud. A failed call rejects. */
export async function carryOutInCloud({ cloud, isLeader }: Context, effect: CloudEffect): Promise<Outcome> {
  if (!isLeader()) return { type: 'Failed', message: 'this process is not the leader' };
  switch (effect.type) {
    case 'DescribeInstance':
      return { type: 'Described', instance: await cloud.describeInstance(effect.instanceId) };
    case 'ReadProtection':
      return { type: 'Protection', isProtected: await cloud.isProtectedFromTermination(effect.instanceId) };
    case 'TerminateInstance':
      return { type: 'TerminationAccepted', state: await cloud.terminateInstance(effect.instanceId) };
    case 'DescribeGroup':
      return { type: 'GroupDescribed', group: await cloud.groups.describe(effect.group) };
    case 'ChangeGroup':
      try {
        await changeGroup(cloud.groups, effect, effect.instanceId);
        return { type: 'GroupChanged' };
      } catch (error) {
        if (error instanceof CloudError && !error.inDoubt) throw error;
        return { type: 'InDoubt', message: (error as Error).message };
      }
  }
}

function changeGroup(groups: Groups, change: ChangeGroup, instanceId: string): Promise<void> {
  const { action, group, desiredSize, minSize } = change;
  switch (action) {
    case 'Detach':
      return groups.detach(group, instanceId);
    case 'Attach':
      return groups.attach(group, instanceId);
    case 'Grow':
      return groups.grow(group, desiredSize);
    case 'LowerMinimum':
      return groups.setMinimum(group, minSize - 1);
    case 'RestoreMinimum':
      return groups.setMinimum(group, minSize + 1);
    case 'Shrink':
    case 'Terminate':
      return groups.terminate(instanceId, { shrink: action === 'Shrink' });
  }
}
