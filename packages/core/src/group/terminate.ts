import { MINUTE_MS, SECOND_MS, toMs } from '@lastcall/api';
import { isLeaving, memberOf } from '../cloud/index.ts';
import { blockOnUnknownInstance, instanceOf, instanceSubject, TERMINATE_KEY } from '../retire/instance.ts';
import { type Pass, retryAtMs, type Step } from '../retire/pass.ts';
import { change, changeState, groupSubject, hasMade, isDenied, READ_KEY, type View, viewGroup } from './calls.ts';
import { canLose, owesDecrement } from './shrink.ts';

const SLOWEST_RETRY_MS = 10 * SECOND_MS;
/** What a shrink gets when the deadline has come already. Its call terminates the instance too. */
const SHRINK_ALLOWANCE_MS = 3 * SECOND_MS;
/** A group that has agreed to terminate a member, and still counts it after this long, is passed by. */
const GROUP_PATIENCE_MS = MINUTE_MS;

function nextCallAtMs(pass: Pass): number {
  const call = pass.journal.last(TERMINATE_KEY);
  if (!call) return 0;
  if (call.failures === 0) {
    return call.finishedAtMs + (instanceOf(pass)?.state === 'shutting-down' ? MINUTE_MS : 5 * SECOND_MS);
  }
  const { deadlineMs } = pass.schedule;
  return Math.min(
    retryAtMs(call, SLOWEST_RETRY_MS),
    call.startedAtMs < deadlineMs ? deadlineMs : Number.POSITIVE_INFINITY,
  );
}

/** Has the group lower its size with this member, and says whether that is still to come. */
function shrink(pass: Pass, view: View, instanceId: string): boolean {
  const member = memberOf(view.group, instanceId);
  if (!view.group || !member || isLeaving(member)) return false;
  const state = changeState(pass, view, 'Shrink', instanceId);
  if (state.type === 'Made') return pass.isBefore((toMs(pass.status.groupChange?.at) ?? 0) + GROUP_PATIENCE_MS);
  if (state.type !== 'InDoubt' && !canLose(view.group, member.weight)) {
    pass.setCondition('Shrunk', false, 'AtMinimumSize', 'the group is at its minimum size, and will replace the node');
    return false;
  }
  if (state.type === 'Refused' && isDenied(state.code)) {
    pass.setCondition('Shrunk', false, 'Denied', `the group will replace the node: ${state.message}`);
    return false;
  }
  change(pass, view, 'Shrink', instanceId);
  return true;
}

/**
 * Says whether the termination is in the group's hands. That way its lifecycle hooks run, and it replaces the instance
 * at once instead of after a health check.
 */
function goThroughGroup(pass: Pass, owed: boolean): boolean {
  const instanceId = instanceSubject(pass).name;
  const view = viewGroup(pass);
  const failure = pass.journal.outcome(READ_KEY, 'Failed');
  if (!view) return !failure || (owed && !isDenied(failure.code));
  if (owed && shrink(pass, view, instanceId)) return true;

  const member = memberOf(view.group, instanceId);
  if (/^Terminating:(Wait|Retained)$/.test(member?.lifecycleState ?? '')) {
    const message = `holds ${instanceId} for a lifecycle hook`;
    pass.block({ ...groupSubject(pass), reason: 'LifecycleHook', message }, pass.schedule.deadlineMs);
  }
  if (member?.lifecycleState.startsWith('Terminating')) return true;
  if (!member || isLeaving(member) || owed) return false;
  const { type } = changeState(pass, view, 'Terminate', instanceId);
  if (type === 'NotAsked') return change(pass, view, 'Terminate', instanceId);
  return type === 'Made' && pass.isBefore(pass.enteredAtMs('Terminating') + GROUP_PATIENCE_MS);
}

function isLeftToGroup(pass: Pass): boolean {
  if (!pass.status.group) return false;
  const owed = owesDecrement({ spec: pass.record.spec, status: pass.status });
  const allowedUntilMs = owed ? pass.enteredAtMs('Terminating') + SHRINK_ALLOWANCE_MS : 0;
  const shuttingDown = instanceOf(pass)?.state === 'shutting-down';
  const { deadlineMs } = pass.schedule;
  const inTime = pass.isBefore(hasMade(pass, 'Shrink') ? deadlineMs : Math.max(deadlineMs, allowedUntilMs));
  if (inTime && !shuttingDown) return goThroughGroup(pass, owed);
  // A group counts an instance for a while after EC2 has begun on it, so a late shrink can still land. It has to be
  // stored first, which must never hold up the termination itself.
  const view = owed && (shuttingDown || pass.journal.outcome(TERMINATE_KEY, 'TerminationAccepted')) && viewGroup(pass);
  if (view) shrink(pass, view, instanceSubject(pass).name);
  return false;
}

/** Repeats the request until the cloud says `terminated`, which ends the phase from outside. */
export const terminate: Step = (pass) => {
  const subject = instanceSubject(pass);
  if (!isLeftToGroup(pass)) {
    pass.attempt({ type: 'TerminateInstance', key: TERMINATE_KEY, instanceId: subject.name }, nextCallAtMs(pass));
  }
  blockOnUnknownInstance(pass);
  if (!pass.blockOnFailure(TERMINATE_KEY, subject) && pass.blockers.length === 0) {
    pass.block({ ...subject, reason: 'ShuttingDown', message: 'is shutting down' });
  }
  return undefined;
};
