import type { Cloud } from '@lastcall/core';
import { Instances } from './instances.ts';
import { Service, type ServiceOptions } from './service.ts';

export interface CloudOptions extends ServiceOptions {
  readonly clusterName: string;
}

/** AWS behind the cloud port. Nothing is loaded or called until it is needed. */
export function createCloud(options: CloudOptions): Cloud {
  const ec2 = new Service('ec2', () => import('./sdk/ec2.ts'), options);
  const instances = new Instances(ec2);
  return {
    checkAccess: () => ec2.checkAccess(),
    describeInstance: (id) => instances.describe(id),
    isProtectedFromTermination: (id) => instances.isProtected(id),
    terminateInstance: (id) => instances.terminate(id),
    close: () => ec2.close(),
  };
}
