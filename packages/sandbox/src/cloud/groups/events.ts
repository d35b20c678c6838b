import { randomUUID } from 'node:crypto';
import { REGION } from '../wire.ts';

export const ACCOUNT = '123456789012';

function envelope(source: string, type: string, detail: object, atMs = Date.now()): object {
  const time = new Date(atMs).toISOString().replace(/\.\d+/, '');
  return {
    version: '0',
    id: randomUUID(),
    'detail-type': type,
    source,
    account: ACCOUNT,
    time,
    region: REGION,
    detail,
  };
}

export interface LifecycleDetail {
  group: string;
  hook: string;
  instanceId: string;
  token: string;
}

/** Queue messages as EventBridge and SNS write them. */
export const awsEvents = {
  spotInterruption: (instanceId: string, atMs?: number): object =>
    envelope(
      'aws.ec2',
      'EC2 Spot Instance Interruption Warning',
      { 'instance-id': instanceId, 'instance-action': 'terminate' },
      atMs,
    ),
  rebalance: (instanceId: string): object =>
    envelope('aws.ec2', 'EC2 Instance Rebalance Recommendation', { 'instance-id': instanceId }),
  stateChange: (instanceId: string, state: string): object =>
    envelope('aws.ec2', 'EC2 Instance State-change Notification', { 'instance-id': instanceId, state }),
  maintenance: (instanceIds: readonly string[], startMs: number, statusCode = 'upcoming'): object =>
    envelope('aws.health', 'AWS Health Event', {
      service: 'EC2',
      eventTypeCode: 'AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED',
      eventTypeCategory: 'scheduledChange',
      statusCode,
      startTime: new Date(startMs).toUTCString(),
      affectedEntities: instanceIds.map((entityValue) => ({ entityValue })),
    }),
  lifecycleAction: ({ group, hook, instanceId, token }: LifecycleDetail): object =>
    envelope('aws.autoscaling', 'EC2 Instance-terminate Lifecycle Action', {
      LifecycleActionToken: token,
      AutoScalingGroupName: group,
      LifecycleHookName: hook,
      EC2InstanceId: instanceId,
      LifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING',
    }),
  viaSns: (message: object): object => ({
    Type: 'Notification',
    MessageId: randomUUID(),
    Message: JSON.stringify(message),
  }),
};
