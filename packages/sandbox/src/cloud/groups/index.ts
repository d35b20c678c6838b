export { awsEvents } from './events.ts';
export type { AutoScalingGroup } from './group.ts';
export { memoryEc2 } from './memory-ec2.ts';
export { rateLimits } from './rate-limits.ts';
export { startGroups } from './start-groups.ts';
