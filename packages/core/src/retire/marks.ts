import { ANNOTATIONS, type Claim, FINALIZER, HOOK_PREFIXES, LABELS, parseClaim, TAINTS, toTime } from '@lastcall/api';
import type { Node } from '../model/index.ts';
import type { MergePatch } from './effects.ts';
import type { Pass } from './pass.ts';

/** What Lastcall puts on a Node in flight. `keep` keeps Cluster Autoscaler off it. */
export type Mark = 'keep' | 'cordon' | 'exclusion' | 'taint';

const EXCLUDED_BY = 'lastcall';

const claims = new WeakMap<Node, Claim | undefined>();

export function claimOf(node: Node): Claim | undefined {
  if (!claims.has(node)) claims.set(node, parseClaim(node.annotations[ANNOTATIONS.claim]));
  return claims.get(node);
}

function hasMark(node: Node, claim: Claim | undefined, mark: Mark): boolean {
  switch (mark) {
    case 'keep':
      return claim !== undefined;
    case 'cordon':
      return node.cordoned && claim?.cordonedAt !== undefined;
    case 'exclusion':
      return claim?.excludedAt !== undefined;
    case 'taint':
      return node.taints.some(({ key }) => key === TAINTS.disrupted);
  }
}

/** Asks for a mark, and says whether the API server has confirmed it. A Node that is gone needs none. */
export function ensureMark(pass: Pass, mark: Mark): boolean {
  const { node } = pass;
  if (!node || hasMark(node, pass.claim, mark)) return true;
  pass.marks.add(mark);
  return false;
}

/** Lists are replaced whole, and ownership depends on what was there, so a patch applies to one version of the Node. */
function patchOf(node: Node, metadata: MergePatch, spec?: MergePatch): MergePatch {
  return { metadata: { uid: node.uid, resourceVersion: node.resourceVersion, ...metadata }, spec };
}

function markPatch(pass: Pass, node: Node): MergePatch {
  const { marks, record, policy } = pass;
  // Marks that an abandoned disruption left are still Lastcall's to undo, but its times are not this one's.
  const owned = claimOf(node)?.owns;
  const claim = { ...pass.claim, disruption: record.name, uid: record.uid };
  const annotations: Record<string, string> = {};
  const labels: Record<string, string> = {};
  const spec: Record<string, unknown> = {};
  const annotate = (key: string, value: string): void => {
    if (!(key in node.annotations)) annotations[key] = value;
  };

  annotate(ANNOTATIONS.scaleDownDisabled, 'true');
  if (marks.has('cordon')) {
    if (!node.cordoned) spec.unschedulable = true;
    if (!claim.cordonedAt && !pass.trueSinceMs('Cordoned')) {
      for (const name of policy.hooks?.preDrain ?? []) annotate(HOOK_PREFIXES.preDrain + name, record.name);
      for (const name of policy.hooks?.preTerminate ?? []) annotate(HOOK_PREFIXES.preTerminate + name, record.name);
    }
    claim.cordonedAt ??= toTime(pass.nowMs);
  }
  if (marks.has('exclusion')) {
    if (!(LABELS.excludeFromLoadBalancers in node.labels)) labels[LABELS.excludeFromLoadBalancers] = EXCLUDED_BY;
    claim.excludedAt = toTime(pass.nowMs);
  }
  if (marks.has('taint')) spec.taints = [...node.taints, { key: TAINTS.disrupted, effect: 'NoSchedule' }];

  const owns = {
    cordon: owned?.cordon === true || spec.unschedulable === true,
    labels: [...new Set([...(owned?.labels ?? []), ...Object.keys(labels)])],
    annotations: [...new Set([...(owned?.annotations ?? []), ...Object.keys(annotations)])],
  };
  annotations[ANNOTATIONS.claim] = JSON.stringify({ ...claim, owns } satisfies Claim);
  return patchOf(node, { annotations, labels }, spec);
}

export const markKey = (marks: Iterable<Mark>): string => `Mark ${[...marks].sort().join(' ')}`;

/** Sends everything that the steps of this pass asked for as one patch. */
export function applyMarks(pass: Pass): void {
  const { node, marks } = pass;
  if (!node || marks.size === 0) return;
  const key = markKey(marks);
  if (!pass.journal.isRunningAny('PatchNode')) {
    pass.attempt({ type: 'PatchNode', key, node, patch: markPatch(pass, node) });
  }
  const failure = pass.journal.outcome(key, 'Failed');
  if (!failure) return;
  const [reason, what] = marks.has('cordon') ? ['CordonRefused', 'cordon'] : ['PatchRefused', 'mark'];
  pass.block({ kind: 'Node', name: node.name, reason, message: `cannot ${what} it: ${failure.message} (retrying)` });
}

function isOwnAnnotation(key: string): boolean {
  return key === ANNOTATIONS.scaleDownDisabled || Object.values(HOOK_PREFIXES).some((prefix) => key.startsWith(prefix));
}

/** Undoes Lastcall's marks on a Node and no one else's; undefined when it has none. */
export function releasePatch(node: Node): MergePatch | undefined {
  const owns = claimOf(node)?.owns;
  const taints = node.taints.filter(({ key }) => key !== TAINTS.disrupted);
  const tainted = taints.length < node.taints.length;
  if (!tainted && !(ANNOTATIONS.claim in node.annotations)) return undefined;
  const removing = (keys: readonly string[] = []): MergePatch => Object.fromEntries(keys.map((key) => [key, null]));
  // A kubelet can write the claim, so it is believed only about what Lastcall could have put there.
  const labels = owns?.labels.filter(
    (key) => key === LABELS.excludeFromLoadBalancers && node.labels[key] === EXCLUDED_BY,
  );
  const annotations = owns?.annotations.filter(isOwnAnnotation) ?? [];
  return patchOf(
    node,
    { labels: removing(labels), annotations: removing([...annotations, ANNOTATIONS.claim]) },
    { ...(owns?.cordon && { unschedulable: null }), ...(tainted && { taints }) },
  );
}

/** The patch that adds or removes Lastcall's finalizer on any object. */
export function finalizerPatch(
  { uid, resourceVersion, finalizers }: Pick<Node, 'uid' | 'resourceVersion' | 'finalizers'>,
  wanted: boolean,
): MergePatch {
  const others = finalizers.filter((name) => name !== FINALIZER);
  return { metadata: { uid, resourceVersion, finalizers: wanted ? [...others, FINALIZER] : others } };
}

/** The names of the hooks of one kind that are on a Node. */
export function hooksOn(node: Node | undefined, kind: keyof typeof HOOK_PREFIXES): string[] {
  return Object.keys(node?.annotations ?? {})
    .filter((key) => key.startsWith(HOOK_PREFIXES[kind]))
    .sort();
}
