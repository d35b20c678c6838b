import { ANNOTATIONS, DRAIN_DEFAULTS, LABELS } from '@lastcall/api';
import { type Deployment, type Pod, templateOf } from '../model/index.ts';
import { readySiblings, toleratesCordon } from './cast.ts';
import type { MergePatch } from './effects.ts';
import { evict, type Obstacle } from './evictions.ts';
import type { Pass } from './pass.ts';

/** The topic on which changes to a Deployment are announced. */
export const deploymentTopic = (namespace: string, name: string): string => `Deployment ${namespace}/${name}`;

function deploymentOf(pass: Pass, pod: Pod): Deployment | undefined {
  const name = templateOf(pod)?.deployment;
  if (name === undefined) return undefined;
  pass.interests.add(deploymentTopic(pod.namespace, name));
  return pass.cluster.deployment(pod.namespace, name);
}

/** A second pod could not start beside this one, or, for a pod that tolerates the cordon, might start right here. */
function cannotHaveTwin(pass: Pass, pod: Pod): boolean {
  const isOwn = (claim: string): boolean => claim.startsWith(`${pod.name}-`);
  const isShared = (claim: string): boolean => pass.cluster.volumeClaim(pod.namespace, claim)?.singleAttach === false;
  return toleratesCordon(pod) || !pod.claims.every((claim) => isOwn(claim) || isShared(claim));
}

function membershipPatch(pod: Pod, hash: string | null, surgedFrom: string | null): MergePatch {
  return {
    metadata: {
      uid: pod.uid,
      labels: { [LABELS.podTemplateHash]: hash },
      annotations: { [ANNOTATIONS.surgedFrom]: surgedFrom },
    },
  };
}

/** Hands a surged pod back to its ReplicaSet, which then removes whichever of its two pods is less useful. */
export function unsurgePatch(pod: Pod): MergePatch | undefined {
  return pod.traits.surgedFrom ? membershipPatch(pod, templateOf(pod)?.hash ?? null, null) : undefined;
}

/**
 * Keeps the only pod of a Deployment until another is Ready elsewhere. Without its pod-template-hash label the pod drops
 * out of its ReplicaSet, which makes a new one, while Services and PDBs go on selecting it. The Deployment is never
 * written to, so there is nothing for an HPA or a GitOps tool to fight.
 */
export function surgeObstacle(pass: Pass, pod: Pod): Obstacle | undefined {
  const { surge = (pass.policy.surge ?? DRAIN_DEFAULTS.surge) === 'SingleReplica', surgedFrom } = pod.traits;
  if (!surge && !surgedFrom) return undefined;
  const deployment = deploymentOf(pass, pod);
  if (!deployment || deployment.replicas === 0 || readySiblings(pass, pod).length > 0) return undefined;

  const waiting = { reason: 'Surging', message: `waiting for another Ready pod of Deployment ${deployment.name}` };
  if (surgedFrom) return waiting;
  const template = templateOf(pod);
  const eligible = deployment.replicas === 1 && !deployment.recreate && pod.ready && !cannotHaveTwin(pass, pod);
  if (!eligible || !template || pod.labels[LABELS.podTemplateHash] !== template.hash) return undefined;

  const key = `Surge ${pod.uid}`;
  pass.attempt({ type: 'PatchPod', key, pod, patch: membershipPatch(pod, null, template.replicaSet) });
  const failure = pass.journal.outcome(key, 'Failed');
  return failure ? { reason: 'SurgeFailed', message: `cannot surge it: ${failure.message}` } : waiting;
}

/** Leaves no pod outside its ReplicaSet, and says whether that is done. */
export function undoSurges(pass: Pass): boolean {
  const strays = pass.pods.filter((pod) => pod.traits.surgedFrom && !pod.deletion && !pass.roster.get(pod)?.outcome);
  for (const pod of strays) {
    const subject = { kind: 'Pod', namespace: pod.namespace, name: pod.name };
    const rolledOn = readySiblings(pass, pod).some(({ traits }) => traits.owner?.name !== pod.traits.surgedFrom);
    const patch = unsurgePatch(pod);
    if (patch && deploymentOf(pass, pod) && !rolledOn) {
      pass.attempt({ type: 'PatchPod', key: `Unsurge ${pod.uid}`, pod, patch });
      pass.blockOnFailure(`Unsurge ${pod.uid}`, subject);
    } else {
      // Its ReplicaSet may be gone, and would have removed the pod by now had the pod been its own.
      const obstacle = evict(pass, [pod], Number.POSITIVE_INFINITY).get(pod);
      if (obstacle) pass.block({ ...subject, ...obstacle });
    }
  }
  return strays.length === 0;
}
