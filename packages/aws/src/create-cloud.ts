import type { Cloud } from '@lastcall/core';
import { AutoScaling } from './auto-scaling.ts';
import { Instances } from './instances.ts';
import { SqsQueue } from './queue.ts';
import { type CloudOptions, Service } from './service.ts';
import { describeTemplate, resolveImage } from './templates.ts';

/** AWS behind the cloud port. No service is loaded or called until it is needed. */
export function createCloud(options: CloudOptions): Cloud {
  const ec2 = new Service('ec2', () => import('./sdk/ec2.ts'), options);
  const autoScaling = new Service('autoscaling', () => import('./sdk/auto-scaling.ts'), options);
  const sqs = new Service('sqs', () => import('./sdk/sqs.ts'), options);
  const ssm = new Service('ssm', () => import('./sdk/ssm.ts'), options);
  const instances = new Instances(ec2);
  const groups = new AutoScaling(autoScaling);
  return {
    checkAccess: () => ec2.checkAccess(),
    describeInstance: (id) => instances.describe(id),
    isProtectedFromTermination: (id) => instances.isProtected(id),
    terminateInstance: (id) => instances.terminate(id),
    groups,
    survey: {
      instances: (ids) => instances.describeMany(ids),
      groups: (names) => groups.describeMany(names),
      instanceRefresh: (name) => groups.instanceRefresh(name),
      template: (ref) => describeTemplate(ec2, ref),
      image: (imageId) => resolveImage(ssm, imageId),
    },
    openQueue: (nameOrUrl) => new SqsQueue(sqs, nameOrUrl),
    close: () => {
      for (const service of [ec2, autoScaling, sqs, ssm]) service.close();
    },
  };
}
