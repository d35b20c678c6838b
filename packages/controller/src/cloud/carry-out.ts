import type { CloudEffect, Outcome } from '@lastcall/core';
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
  }
}
