import { daemonSet, launchInstances, pdb, pod, waitFor } from '@lastcall/sandbox';
import { nodePool } from '../support/world.ts';
import type { StagedNode } from './checker/evidence.ts';
import { DAEMONS, type NodePlan } from './scenario.ts';

const POD_ANNOTATIONS = {
  protected: { 'lastcall.sh/do-not-disrupt': 'true' },
  mirror: { 'kubernetes.io/config.mirror': 'hash' },
};
const ALLOWANCES = { blocked: 0, rationed: 1 };
const FATES = { target: 'retired', bystander: 'bystander', impostor: 'refused', foreigner: 'refused' };
const SETTLE_MS = 240_000;

const poolOf = ({ gracePeriodSeconds }) => `grace-${gracePeriodSeconds ?? 'none'}`;
const podName = (plan, index) => `${plan.name}-${plan.pods[index].kind}-${index}`;
const budgetsOf = (plan) => Object.keys(ALLOWANCES).filter((kind) => plan.pods.some((each) => each.kind === kind));

function daemonManifest([name, { stage, ...options }]) {
  const critical = { priorityClassName: 'system-node-critical', hostNetwork: stage === 'host-daemon' };
  return daemonSet(name, { ...options, nodeSelector: { [name]: 'true' }, spec: stage === 'daemon' ? {} : critical });
}

/** Returns the id of the instance that the Node names. */
async function addNode(sandbox, plan: NodePlan) {
  const { name, role } = plan;
  const clusterTag = `kubernetes.io/cluster/${sandbox.clusterName}`;
  const machine = { count: 1, zone: 'us-east-1a', instanceType: 'm5.large', imageId: 'ami-00000000000000001' };
  const [victim] =
    role === 'impostor'
      ? await launchInstances(sandbox.cloud.send, { ...machine, tags: { [clusterTag]: 'owned' } })
      : [];
  const node = await sandbox.addNode({
    name,
    labels: { pool: poolOf(plan), ...Object.fromEntries(plan.daemons.map((daemon) => [daemon, 'true'])) },
    annotations: plan.hooked ? { 'pre-terminate.hook.lastcall.sh/never': 'chaos' } : {},
    providerID: victim && `aws:///${victim.zone}/${victim.id}`,
    tags: role === 'foreigner' ? { [clusterTag]: undefined, 'kubernetes.io/cluster/other': 'owned' } : {},
  });
  sandbox.cloud.slowShutdown(plan.shutdownMs ?? 0, node.instanceId);
  for (const [index, { kind, ...options }] of plan.pods.entries()) {
    const marks = { labels: { budget: `${name}-${kind}` }, annotations: POD_ANNOTATIONS[kind] };
    await sandbox.api.create(pod(podName(plan, index), { ...options, ...marks, nodeName: name }));
  }
  for (const kind of budgetsOf(plan)) {
    const minAvailable = plan.pods.filter((each) => each.kind === kind).length - ALLOWANCES[kind];
    await sandbox.api.create(pdb(`${name}-${kind}`, { matchLabels: { budget: `${name}-${kind}` }, minAvailable }));
  }
  return victim?.id ?? node.instanceId;
}

function describeNode(plan: NodePlan, instanceId, running): StagedNode {
  const { name, trigger, gracePeriodSeconds, hooked, deadKubelet } = plan;
  const identify = (test) => {
    const found = running.find((each) => each.node === name && test(each.name));
    return { name: found.name, uid: found.uid };
  };
  const workloads = plan.pods.map(({ kind, graceSeconds }, index) => ({
    ...identify((each) => each === podName(plan, index)),
    stage: kind === 'mirror' ? 'mirror' : 'workload',
    graceSeconds,
    protected: kind === 'protected',
    pdb: kind in ALLOWANCES ? `default/${name}-${kind}` : undefined,
  }));
  const daemons = plan.daemons.map((daemon) => ({
    ...identify((each) => each.startsWith(`${daemon}-`) && !each.startsWith(name)),
    stage: DAEMONS[daemon].stage,
    graceSeconds: DAEMONS[daemon].graceSeconds,
  }));
  const allowances = Object.fromEntries(budgetsOf(plan).map((kind) => [`default/${name}-${kind}`, ALLOWANCES[kind]]));
  const pods = [...workloads, ...daemons];
  return {
    name,
    instanceId,
    fate: FATES[plan.role],
    trigger,
    gracePeriodSeconds,
    hooked,
    deadKubelet,
    allowances,
    pods,
  };
}

/** Makes the pools, nodes, pods and PDBs of a scenario, waits until all is at rest, and describes it for the checker. */
export async function stage(sandbox, plans: NodePlan[]): Promise<StagedNode[]> {
  for (const gracePeriodSeconds of new Set(plans.map((plan) => plan.gracePeriodSeconds))) {
    const disruption = gracePeriodSeconds === undefined ? {} : { terminationGracePeriod: `${gracePeriodSeconds}s` };
    await sandbox.apply(nodePool(poolOf({ gracePeriodSeconds }), disruption));
  }
  const instanceIds = await Promise.all(plans.map((plan) => addNode(sandbox, plan)));
  await sandbox.apply(...Object.entries(DAEMONS).map(daemonManifest));

  const count = plans.reduce((sum, { pods, daemons }) => sum + pods.length + daemons.length, 0);
  const isAtRest = async () => {
    if (sandbox.kubelets.log.filter(({ readyMs }) => readyMs).length < count) return false;
    return (await sandbox.api.list('PodDisruptionBudget')).every(
      ({ metadata, spec, status }) =>
        status.currentHealthy === spec.minAvailable + ALLOWANCES[metadata.name.split('-').at(-1)],
    );
  };
  await waitFor('every pod to be Ready and counted', isAtRest, SETTLE_MS);
  for (const { name, deadKubelet } of plans) if (deadKubelet) await sandbox.kubelets.cutOff(name);
  return plans.map((plan, index) => describeNode(plan, instanceIds[index], sandbox.kubelets.log));
}
