export { awsEvents } from './events.ts';
export type { AutoScalingGroup, GroupOptions } from './group.ts';
export type { LaunchTemplate } from './launch-template.ts';
export { memoryEc2 } from './memory-ec2.ts';
export type { Queue } from './queue.ts';
export { rateLimits } from './rate-limits.ts';
export { type Groups, startGroups } from './start-groups.ts';
