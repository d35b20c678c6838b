export const GROUP = 'lastcall.sh';
const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;

/** On managed Nodes, and on NodeDisruptions until they finish. */
export const FINALIZER = `${GROUP}/termination`;

export const TAINTS = {
  disrupted: `${GROUP}/disrupted`,
  due: `${GROUP}/due`,
  cordon: 'node.kubernetes.io/unschedulable',
  autoscalerDeletion: 'ToBeDeletedByClusterAutoscaler',
} as const;

export const LABELS = {
  /** On a NodeDisruption that the controller chose to make: the pool's UID. */
  chosenBy: `${GROUP}/chosen-by`,
  karpenterPool: 'karpenter.sh/nodepool',
  excludeFromLoadBalancers: 'node.kubernetes.io/exclude-from-external-load-balancers',
  podTemplateHash: 'pod-template-hash',
  zone: 'topology.kubernetes.io/zone',
} as const;

export const ANNOTATIONS = {
  /** On a Node: which disruption holds it, and which of its marks are Lastcall's to undo. */
  claim: `${GROUP}/claim`,
  /** On a paced NodeDisruption: when budgets and pacing let it start. */
  admittedAt: `${GROUP}/admitted-at`,
  holdUntil: `${GROUP}/hold-until`,
  paused: `${GROUP}/paused`,
  /** On a Node: when the cloud's scheduled maintenance begins. */
  maintenanceAt: `${GROUP}/maintenance-at`,
  /** On a Node: when the cloud recommended moving off it. */
  rebalanceRecommendedAt: `${GROUP}/rebalance-recommended-at`,
  /** On a replacement Node whose scale-down-disabled is Lastcall's to remove: the disruption it was brought up for. */
  replacementFor: `${GROUP}/replacement-for`,
  surge: `${GROUP}/surge`,
  /** On a pod taken out of its ReplicaSet: that ReplicaSet's name, from which the label can be put back. */
  surgedFrom: `${GROUP}/surged-from`,
  doNotDisrupt: `${GROUP}/do-not-disrupt`,
  karpenterDoNotDisrupt: 'karpenter.sh/do-not-disrupt',
  safeToEvict: 'cluster-autoscaler.kubernetes.io/safe-to-evict',
  scaleDownDisabled: 'cluster-autoscaler.kubernetes.io/scale-down-disabled',
  mirrorPod: 'kubernetes.io/config.mirror',
} as const;

export const HOOK_PREFIXES = {
  preDrain: `pre-drain.hook.${GROUP}/`,
  preTerminate: `pre-terminate.hook.${GROUP}/`,
} as const;

export const NODE_POOLS = {
  group: GROUP,
  version: VERSION,
  plural: 'nodepools',
  kind: 'NodePool',
  namespaced: false,
} as const;

export const NODE_DISRUPTIONS = {
  group: GROUP,
  version: VERSION,
  plural: 'nodedisruptions',
  kind: 'NodeDisruption',
  namespaced: false,
} as const;
