import type {
  V1Container,
  V1Node,
  V1PodAffinity,
  V1PodSpec,
  V1TopologySpreadConstraint,
} from '@kubernetes/client-node';
import { LABELS } from '@lastcall/api';
import type { Cluster } from '../../model/cluster.ts';
import type { Node } from '../../model/node.ts';
import type { Wire } from '../../model/object.ts';
import { type Pod, projectPod } from '../../model/pod.ts';
import { isWorkload } from '../../model/pod-rules.ts';
import { FitCheck } from '../fit-check.ts';
import { utilizationOf } from '../utilization.ts';
import { Dice } from './dice.ts';
import { boundVolume, clusterOf, type Manifests, type Named, nodeManifest, podManifest } from './manifests.ts';
import { ModelScheduler } from './model-scheduler.ts';

export interface RandomCluster extends Required<Manifests> {
  /** Its namespace, the prefix of its nodes and volumes, and the prefix of its topology keys. */
  readonly id: string;
  readonly leaving: string[];
}

export const SIZES = {
  /** Small enough to search exhaustively. */
  small: { nodes: [4, 6], apps: [4, 6], maxReplicas: 3 },
  medium: { nodes: [7, 12], apps: [7, 14], maxReplicas: 5 },
} as const;

export const RUNTIME_CLASS = { name: 'heavy', overhead: { cpu: '250m', memory: '120Mi' } };
const ZONES = ['a', 'b', 'c'];
const GPU = 'example.com/gpu';

function randomNode(id: string, index: number, dice: Dice): Named<V1Node> {
  const name = `${id}-node-${index}`;
  const zone = dice.pick(ZONES);
  const cpus = dice.pick([2, 4, 4, 8]);
  const zoneLabels = dice.chance(95) ? { [`${id}/zone`]: zone, [LABELS.zone]: zone } : undefined;
  const taint = { key: 'dedicated', value: 'batch', effect: dice.pick(['NoSchedule', 'PreferNoSchedule']) };
  return nodeManifest(name, {
    labels: { cluster: id, [`${id}/host`]: name, ...zoneLabels, generation: String(dice.int(4, 7)) },
    allocatable: {
      cpu: `${cpus * 1000 - dice.pick([0, 0, 70])}m`,
      memory: `${cpus * dice.pick([2, 4])}Gi`,
      pods: dice.pick(['4', '8', '30', '30']),
      ...(dice.chance(35) && { [GPU]: String(dice.int(1, 3)) }),
    },
    spec: { taints: dice.chance(20) ? [taint] : [] },
  });
}

function randomContainer(name: string, dice: Dice): Wire<V1Container> {
  const cpu = dice.pick(['50m', '100m', '0.25', '300m', '500m', '500m', '1', '1500m']);
  const memory = dice.pick(['64Mi', '256Mi', '500M', '1Gi', '1.5Gi', '3e9']);
  const gpu = dice.chance(5) ? { [GPU]: '1' } : undefined;
  const ports = name !== 'init' && dice.chance(10) ? [{ containerPort: 80, hostPort: name === 'main' ? 80 : 81 }] : [];
  return { name, image: 'none', resources: { requests: { cpu, memory, ...gpu }, limits: gpu }, ports };
}

function randomSpread(key: string, app: string, dice: Dice): V1TopologySpreadConstraint {
  return {
    topologyKey: key,
    whenUnsatisfiable: dice.chance(90) ? 'DoNotSchedule' : 'ScheduleAnyway',
    maxSkew: dice.pick([1, 1, 2]),
    labelSelector: { matchLabels: dice.chance(80) ? { app } : { tier: 'front' } },
    matchLabelKeys: dice.chance(25) ? ['revision'] : undefined,
    nodeAffinityPolicy: dice.pick([undefined, 'Ignore']),
    nodeTaintsPolicy: dice.pick([undefined, 'Honor']),
  };
}

function randomTemplate(id: string, app: string, apps: readonly string[], dice: Dice): Partial<Wire<V1PodSpec>> {
  const keys = [`${id}/host`, `${id}/zone`];
  const podTerm = (target: string): V1PodAffinity => ({
    requiredDuringSchedulingIgnoredDuringExecution: [
      {
        topologyKey: dice.pick(keys),
        labelSelector: { matchLabels: { app: target } },
        matchLabelKeys: dice.chance(20) ? ['revision'] : undefined,
      },
    ],
  });
  const nodeRule = dice.pick([
    { key: `${id}/zone`, operator: dice.pick(['In', 'NotIn']), values: [dice.pick(ZONES)] },
    { key: 'generation', operator: dice.pick(['Gt', 'Lt']), values: [dice.pick(['5', '6'])] },
  ]);
  // A preference filters nothing, but leads the real scheduler to choices that its usual scores would not.
  const preference = { matchExpressions: [{ key: 'generation', operator: 'In', values: [String(dice.int(4, 7))] }] };
  const sidecar = { ...randomContainer('sidecar', dice), restartPolicy: 'Always' };
  const spread = keys.filter(() => dice.chance(20)).map((key) => randomSpread(key, app, dice));
  return {
    nodeSelector: { cluster: id },
    containers: [randomContainer('main', dice)],
    initContainers: dice.shuffle([sidecar, randomContainer('init', dice)].filter(() => dice.chance(15))),
    ...(dice.chance(8) && { runtimeClassName: RUNTIME_CLASS.name, overhead: RUNTIME_CLASS.overhead }),
    tolerations: dice.chance(40) ? [{ key: 'dedicated', operator: 'Exists' }] : [],
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: dice.chance(15)
          ? { nodeSelectorTerms: [{ matchExpressions: [nodeRule] }] }
          : undefined,
        preferredDuringSchedulingIgnoredDuringExecution: dice.chance(50) ? [{ weight: 100, preference }] : undefined,
      },
      podAffinity: dice.chance(10) ? podTerm(dice.pick(apps)) : undefined,
      podAntiAffinity: dice.chance(25) ? podTerm(dice.chance(60) ? app : dice.pick(apps)) : undefined,
    },
    topologySpreadConstraints: spread.map((rule) =>
      rule.whenUnsatisfiable === 'DoNotSchedule' && dice.chance(20) ? { ...rule, minDomains: 3 } : rule,
    ),
  };
}

/** A cluster that uses every rule that the check understands, with each pod on a node that could have taken it. */
export function randomCluster(seed: number, size: keyof typeof SIZES, id = `${size}-${seed}`): RandomCluster {
  const dice = new Dice(seed);
  const { nodes: nodeRange, apps: appRange, maxReplicas } = SIZES[size];
  const nodes = Array.from({ length: dice.int(nodeRange[0], nodeRange[1]) }, (_, at) => randomNode(id, at, dice));
  const apps = Array.from({ length: dice.int(appRange[0], appRange[1]) }, (_, index) => `app${index}`);
  const leaving = dice.chance(20) ? [dice.pick(nodes).metadata.name] : [];
  const result: RandomCluster = { id, leaving, nodes, pods: [], volumes: [], claims: [] };
  const unbound = apps.flatMap((app) => {
    const template = randomTemplate(id, app, apps, dice);
    const [tier, stateful] = [dice.pick(['front', 'back']), dice.chance(12)];
    return Array.from({ length: dice.int(1, maxReplicas) }, (_, index) => {
      const labels = { tier, revision: dice.pick(['1', '1', '2']) };
      if (!stateful) return podManifest(`${app}-${index}`, '', { namespace: id, labels, spec: template });
      const [claimName, zone] = [`${id}-${app}-${index}`, dice.pick(ZONES)];
      const where = dice.pick([{ zoneLabel: `${zone}__a` }, { affinity: { key: LABELS.zone, values: [zone] } }]);
      const { volume, claim } = boundVolume(claimName, id, where);
      result.volumes.push(volume);
      result.claims.push(claim);
      const spec = { ...template, volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] };
      return podManifest(`${app}-${index}`, '', { namespace: id, labels, spec, owner: 'StatefulSet' });
    });
  });
  if (dice.chance(30)) {
    const daemon = { namespace: id, owner: 'DaemonSet', requests: { cpu: '100m' }, labels: { tier: 'front' } };
    result.pods.push(...nodes.map(({ metadata }, index) => podManifest(`agent-${index}`, metadata.name, daemon)));
  }

  const scheduler = new ModelScheduler(clusterOf(result), []);
  const bindings = new Map<Pod, Node>(scheduler.fixed);
  for (const manifest of dice.shuffle(unbound)) {
    const pod = projectPod(manifest);
    // Empty nodes first, as removing one of those would prove little.
    const used = new Set([...bindings].flatMap(([other, at]) => (isWorkload(other) ? at : [])));
    const feasible = dice.shuffle(scheduler.feasibleNodes(pod, bindings));
    const node = feasible.find((each) => !used.has(each)) ?? feasible[0];
    if (!node || !manifest.spec) continue;
    if (dice.chance(97)) {
      manifest.spec.nodeName = node.name;
      bindings.set(pod, node);
    }
    result.pods.push(manifest);
  }
  return result;
}

export function emptiestFirst(cluster: Cluster): Node[] {
  const nodes = Array.from(cluster.nodes(), (node) => ({ node, utilization: utilizationOf(cluster, node) }));
  return nodes.sort((a, b) => a.utilization - b.utilization).map(({ node }) => node);
}

/** The names of all the nodes that one check lets go. */
export function removable(cluster: Cluster, leaving: readonly string[]): string[] {
  const check = new FitCheck(cluster, { leaving: new Set(leaving) });
  return emptiestFirst(cluster).flatMap((node) => (check.tryRemove(node).fits ? node.name : []));
}
