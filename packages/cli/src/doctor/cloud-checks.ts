import {
  CLUSTER_TAGS,
  type Cloud,
  CloudError,
  INSTANCE_TAGS,
  type Instance,
  type Node,
  noInstance,
  verifyInstance,
} from '@lastcall/core';
import { count } from '../terminal/count.ts';
import type { Check } from './check.ts';

/** Asked for when there is no node, so that access is tried all the same. */
const NO_SUCH_INSTANCE = 'i-00000000000000000';

function clusterNamesOf({ tags }: Instance): string[] {
  const names = Object.entries(tags).flatMap(([key, value]) => {
    if (key === CLUSTER_TAGS.eks) return value;
    return key.startsWith(CLUSTER_TAGS.prefix) ? key.slice(CLUSTER_TAGS.prefix.length) : [];
  });
  return [...new Set(names)];
}

/** The name that more instances carry than any other. */
export function inferClusterName(instances: readonly Instance[]): string | undefined {
  const votes = new Map<string, number>();
  for (const name of instances.flatMap(clusterNamesOf)) votes.set(name, (votes.get(name) ?? 0) + 1);
  const [first, second] = [...votes].sort((a, b) => b[1] - a[1]);
  return first?.[1] === second?.[1] ? undefined : first?.[0];
}

function cloudMessage(error: unknown): string {
  if (error instanceof CloudError) return error.message;
  throw error;
}

async function objectionTo(
  cloud: Cloud,
  node: Node,
  instance: Instance | undefined,
  clusterName: string | undefined,
): Promise<string | undefined> {
  if (node.instanceId === undefined) return noInstance(node).message;
  if (!instance) return `AWS does not know instance ${node.instanceId}; check the region and the account`;
  // The controller only cleans up after such an instance, or waits until it can.
  if (instance.state === 'terminated' || instance.state === 'shutting-down') return undefined;
  const isProtected = await cloud.isProtectedFromTermination(instance.id);
  const name = clusterName ?? clusterNamesOf(instance)[0] ?? 'NAME';
  return verifyInstance(node, instance, { clusterName: name, isProtected })?.message;
}

async function checkInstances(
  cloud: Cloud,
  nodes: readonly Node[],
  instances: readonly Instance[],
  clusterName: string | undefined,
): Promise<Check> {
  const byId = new Map(instances.map((instance) => [instance.id, instance]));
  const objections = await Promise.all(
    nodes.map(async (node) => {
      const objection = await objectionTo(cloud, node, byId.get(node.instanceId ?? ''), clusterName).catch(
        cloudMessage,
      );
      return objection ? [`${node.name}: ${objection}`] : [];
    }),
  );
  const details = objections.flat();
  const of = count(nodes.length, 'managed node');
  return details.length === 0
    ? { name: 'instances', result: 'ok', summary: `Verified the instances of ${of}` }
    : { name: 'instances', result: 'problem', summary: `${details.length} of ${of} cannot be retired`, details };
}

function checkInference(inferred: string | undefined): Check {
  const advice = 'pass --cluster-name, as you do to run';
  return inferred === undefined
    ? { name: 'clusterName', result: 'skipped', summary: `Tags name no one cluster, so any is accepted; ${advice}` }
    : { name: 'clusterName', result: 'warning', summary: `Took the cluster name ${inferred} from tags; ${advice}` };
}

async function checkGroups(cloud: Cloud, instances: readonly Instance[]): Promise<string | undefined> {
  const names = [...new Set(instances.flatMap(({ tags }) => tags[INSTANCE_TAGS.group] ?? []))];
  return names.length === 0 ? undefined : cloud.survey.groups(names).then(() => undefined, cloudMessage);
}

/** AWS access, and for each of these nodes the verification with which a disruption begins. */
export async function checkCloud(cloud: Cloud, nodes: readonly Node[], clusterName?: string): Promise<Check[]> {
  const ids = nodes.flatMap(({ instanceId }) => instanceId ?? []);
  let instances: Instance[];
  try {
    await cloud.checkAccess();
    instances = await cloud.survey.instances(ids.length > 0 ? ids : [NO_SUCH_INSTANCE]);
  } catch (error) {
    return [
      { name: 'aws', result: 'problem', summary: 'Cannot read AWS', details: [cloudMessage(error)] },
      { name: 'instances', result: 'skipped', summary: 'Instances were not verified, for lack of AWS access' },
    ];
  }
  const denied = await checkGroups(cloud, instances);
  const access: Check = denied
    ? { name: 'aws', result: 'problem', summary: 'Cannot read Auto Scaling groups', details: [denied] }
    : { name: 'aws', result: 'ok', summary: 'These AWS credentials can read; terminating was not tried' };
  if (nodes.length === 0) return [access, { name: 'instances', result: 'skipped', summary: 'No node to verify' }];
  const name = clusterName ?? inferClusterName(instances);
  const inference = clusterName === undefined ? [checkInference(name)] : [];
  return [access, ...inference, await checkInstances(cloud, nodes, instances, name)];
}
