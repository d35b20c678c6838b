import { isVoluntary, MINUTE_MS, toMs } from '@lastcall/api';
import { hasDoNotDisrupt, protectionOf, qualifiedName } from '../model/index.ts';
import { wasTerminatedUnrecorded } from './crowd.ts';
import { isInstanceGone } from './instance.ts';
import { type Finding, isCancellable, nextPhase } from './machine.ts';
import type { Pass } from './pass.ts';

const CONSOLIDATION_PATIENCE_MS = 10 * MINUTE_MS;

function whyNotCancellable(pass: Pass): string | undefined {
  const leader = pass.cluster.disruptionsOf(pass.nodeName).find(({ name }) => name === pass.status.foldedInto);
  const phase = leader?.status.phase ?? pass.phase;
  if (phase === 'Undoing' || phase === 'Cancelled' || phase === 'Failed') return undefined;
  const deleting = pass.status.target ? pass.nodeIsBeingDeleted : pass.successor?.deletedAtMs !== undefined;
  if (deleting) return 'the Node is being deleted';
  return isCancellable(phase) && !wasTerminatedUnrecorded(pass) ? undefined : 'termination was already requested';
}

function operatorCancel(pass: Pass): Finding | undefined {
  const { record } = pass;
  if (!record.spec.cancel && !record.deleted) return undefined;
  const refusal = whyNotCancellable(pass);
  if (!refusal) return pass.cancel('Requested', record.deleted ? 'the record was deleted' : 'spec.cancel was set');
  pass.setCondition('CancelRefused', true, 'TooLate', `cannot cancel: ${refusal}`);
  return undefined;
}

/** A voluntary disruption gives up when the grounds on which the node was chosen no longer hold. */
function ownCancel(pass: Pass): Finding | undefined {
  const { reason, node, phase } = pass;
  if (!isVoluntary(reason) || !node || pass.nodeIsBeingDeleted || !nextPhase(phase, 'INSTANCE_GONE')) return undefined;
  if (!isCancellable(phase)) return undefined;
  if (pass.record.chosenBy && !pass.status.startedAt && hasDoNotDisrupt(node)) {
    return pass.cancel('DoNotDisrupt', 'the node was marked do-not-disrupt before its cordon');
  }
  if (reason === 'Empty') {
    const pod = pass.pods.find((candidate) => protectionOf(candidate, pass.policy, pass.nowMs));
    if (pod) return pass.cancel('ProtectedPod', `the protected pod ${qualifiedName(pod)} landed on the node`);
  }
  const blockedAtMs = pass.trueSinceMs('Blocked');
  if (reason === 'Underutilized' && blockedAtMs !== undefined) {
    const progressAtMs = Math.max(blockedAtMs, ...pass.roster.entries().map(({ at }) => toMs(at) ?? 0));
    if (!pass.isBefore(progressAtMs + CONSOLIDATION_PATIENCE_MS)) {
      return pass.cancel('Blocked', 'the drain was blocked for 10 minutes');
    }
  }
  return undefined;
}

/** What ends a phase early, whatever the phase is doing. */
export function interruptOf(pass: Pass): Finding | undefined {
  const { phase, successor, status } = pass;
  if (phase === 'Undoing') return undefined;
  const watched = nextPhase(phase, 'INSTANCE_GONE') !== undefined;
  if (watched && isInstanceGone(pass)) return 'INSTANCE_GONE';
  const reregistered = successor?.uid !== status.target?.nodeUID && successor?.instanceId === status.target?.instanceID;
  if (watched && isCancellable(phase) && successor && reregistered) {
    return pass.fail('NodeReplaced', 'the instance registered again as a new Node, and was left running');
  }
  return operatorCancel(pass) ?? ownCancel(pass);
}
