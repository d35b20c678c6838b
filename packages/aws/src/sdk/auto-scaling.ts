import {
  AttachInstancesCommand,
  CompleteLifecycleActionCommand,
  DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshesCommand,
  DescribeLifecycleHooksCommand,
  DetachInstancesCommand,
  RecordLifecycleActionHeartbeatCommand,
  SetDesiredCapacityCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';

export { AutoScalingClient as Client } from '@aws-sdk/client-auto-scaling';

export const commands = {
  AttachInstances: AttachInstancesCommand,
  CompleteLifecycleAction: CompleteLifecycleActionCommand,
  DescribeAutoScalingGroups: DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshes: DescribeInstanceRefreshesCommand,
  DescribeLifecycleHooks: DescribeLifecycleHooksCommand,
  DetachInstances: DetachInstancesCommand,
  RecordLifecycleActionHeartbeat: RecordLifecycleActionHeartbeatCommand,
  SetDesiredCapacity: SetDesiredCapacityCommand,
  TerminateInstanceInAutoScalingGroup: TerminateInstanceInAutoScalingGroupCommand,
  UpdateAutoScalingGroup: UpdateAutoScalingGroupCommand,
};
