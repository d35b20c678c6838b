import { FINALIZER, toTime } from '@lastcall/api';
import type { Node, Pod } from '../../model/index.ts';
import type { LeftoverScope } from '../effects.ts';
import { finalizerPatch, releasePatch } from '../marks.ts';
import { isSameMachine, type Pass, type Step } from '../pass.ts';

/**
 * Which pods may be deleted with grace 0, given a fresh list of the pods on the node's name and, read after that, the
 * Node of that name. Under a newer Node, only those that this disruption told to stop: no kubelet will start them again.
 */
export function leftovers(scope: LeftoverScope, pods: readonly Pod[], node: Node | undefined): Pod[] {
  if (!node || isSameMachine(node, scope)) return [...pods];
  return pods.filter((pod) => pod.deletion && scope.removed.includes(pod.uid));
}

/** Takes Lastcall's finalizer off the Node, and says whether that is done. */
function releaseNode(pass: Pass): boolean {
  const { node } = pass;
  if (!node?.finalizers.includes(FINALIZER)) return true;
  if (!pass.journal.isRunningAny('PatchNode')) {
    pass.attempt({ type: 'PatchNode', key: 'RemoveFinalizer', node, patch: finalizerPatch(node, false) });
  }
  pass.blockOnFailure('RemoveFinalizer', { kind: 'Node', name: node.name });
  return false;
}

/** Takes this record's marks off `node`, and says whether that is done. */
export function unmark(pass: Pass, node: Node | undefined): boolean {
  const patch = node && releasePatch(node);
  if (!node || !patch) return true;
  pass.attempt({ type: 'PatchNode', key: 'Unmark', node, patch });
  pass.blockOnFailure('Unmark', { kind: 'Node', name: node.name });
  return false;
}

/** Reached only when the cloud has shown the instance to be gone, which is what makes grace 0 safe. */
export const cleanUp: Step = (pass) => {
  const { node, successor, nodeName, status } = pass;
  const subject = { kind: 'Node', name: nodeName };
  if (!status.target) return 'DONE';
  for (const pod of pass.pods) {
    const entry = pass.roster.get(pod);
    if (!entry || entry.outcome) continue;
    pass.roster.update(entry, { outcome: 'Left', at: toTime(pass.nowMs), message: 'went down with the instance' });
  }

  if (!releaseNode(pass)) return undefined;
  if (
    node &&
    node.deletedAtMs === undefined &&
    !pass.complete({ type: 'DeleteNode', key: 'DeleteNode', node }, subject)
  ) {
    return undefined;
  }
  // Another machine's kubelet has adopted the Node object, and with it our cordon.
  if (successor?.uid === status.target.nodeUID && !unmark(pass, successor)) return undefined;

  const { nodeUID, systemUUID } = status.target;
  const scope = { nodeUID, systemUUID, removed: pass.roster.entries().map(({ uid }) => uid) };
  if (!pass.complete({ type: 'DeleteLeftovers', key: 'DeleteLeftovers', nodeName, scope }, subject)) return undefined;
  status.ending = undefined;
  return 'DONE';
};

/** Lets a deleted Node go although its instance could not be verified. Its pods are left to the cluster. */
export const release: Step = (pass) => (releaseNode(pass) ? 'DONE' : undefined);
