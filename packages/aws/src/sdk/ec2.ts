import {
  DescribeInstanceAttributeCommand,
  DescribeInstancesCommand,
  DescribeLaunchTemplateVersionsCommand,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';

export { EC2Client as Client } from '@aws-sdk/client-ec2';

export const commands = {
  DescribeInstanceAttribute: DescribeInstanceAttributeCommand,
  DescribeInstances: DescribeInstancesCommand,
  DescribeLaunchTemplateVersions: DescribeLaunchTemplateVersionsCommand,
  TerminateInstances: TerminateInstancesCommand,
};
