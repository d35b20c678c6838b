import type { V1Node } from '@kubernetes/client-node';
import { ANNOTATIONS, GROUP, type Labels, toMs } from '@lastcall/api';
import { createdAtMsOf, type Identity, identityOf, type Wire } from './object.ts';
import { shared } from './shared.ts';

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
  readonly timeAdded?: string;
}

export interface NodeCondition {
  readonly type: string;
  readonly status: string;
  readonly sinceMs: number;
}

export interface Node extends Identity {
  readonly labels: Labels;
  /** Only those that Lastcall reads or writes. */
  readonly annotations: Labels;
  readonly finalizers: readonly string[];
  readonly taints: readonly Taint[];
  readonly cordoned: boolean;
  readonly createdAtMs: number;
  readonly deletedAtMs: number | undefined;
  readonly instanceId: string | undefined;
  /** Changes when another machine's kubelet adopts this Node. */
  readonly systemUUID: string | undefined;
  readonly addresses: readonly string[];
  readonly ready: boolean;
  readonly conditions: readonly NodeCondition[];
  readonly allocatable: Readonly<Record<string, string>>;
}

const KNOWN_ANNOTATIONS: ReadonlySet<string> = new Set(Object.values(ANNOTATIONS));

export function projectNode(node: Wire<V1Node>): Node {
  const createdAtMs = createdAtMsOf(node.metadata);
  const conditions = (node.status?.conditions ?? []).map(({ type, status, lastTransitionTime }) => ({
    type,
    status,
    sinceMs: toMs(lastTransitionTime) ?? createdAtMs,
  }));
  return {
    ...identityOf(node.metadata),
    labels: node.metadata?.labels ?? {},
    annotations: Object.fromEntries(
      Object.entries(node.metadata?.annotations ?? {}).filter(
        ([key]) => KNOWN_ANNOTATIONS.has(key) || key.includes(`${GROUP}/`),
      ),
    ),
    finalizers: shared(node.metadata?.finalizers ?? []),
    taints: node.spec?.taints ?? [],
    cordoned: node.spec?.unschedulable ?? false,
    createdAtMs,
    deletedAtMs: toMs(node.metadata?.deletionTimestamp),
    instanceId: /^aws:\/\/.*\/(i-[0-9a-z]+)$/.exec(node.spec?.providerID ?? '')?.[1],
    systemUUID: node.status?.nodeInfo?.systemUUID || undefined,
    addresses: (node.status?.addresses ?? []).filter(({ type }) => type.endsWith('IP')).map(({ address }) => address),
    // A manifest with no status is taken to be ready.
    ready: !node.status || conditions.some(({ type, status }) => type === 'Ready' && status === 'True'),
    conditions,
    allocatable: shared(node.status?.allocatable ?? {}),
  };
}

export function hasDoNotDisrupt(node: Node): boolean {
  return [ANNOTATIONS.doNotDisrupt, ANNOTATIONS.karpenterDoNotDisrupt].some(
    (key) => (node.annotations[key] ?? 'false').toLowerCase() !== 'false',
  );
}
