import { MINUTE_MS, SECOND_MS, toMs, toTime } from '@lastcall/api';
import type { Instance } from '../cloud/index.ts';
import { reportMissedShrink, reportUnpaidGrowth } from '../group/shrink.ts';
import { type Pass, retryAtMs } from './pass.ts';

export const DESCRIBE_KEY = 'DescribeInstance';
export const TERMINATE_KEY = 'TerminateInstance';
const NODES_PER_SLOWDOWN = 100;
const MOST_SLOWDOWN = 4;

/** The instance as the cloud last described it. */
export function instanceOf(pass: Pass): Instance | undefined {
  return pass.journal.outcome(DESCRIBE_KEY, 'Described')?.instance;
}

export function instanceSubject(pass: Pass): { kind: 'Instance'; name: string } {
  return { kind: 'Instance', name: pass.status.target?.instanceID ?? '' };
}

/** A poll costs a pass for each node, so hundreds of them poll less often. */
function pollIntervalMs(pass: Pass): number {
  const slowdown = Math.min(MOST_SLOWDOWN, Math.ceil(pass.inFlight / NODES_PER_SLOWDOWN));
  if (pass.phase === 'Terminating') {
    return pass.nowMs - pass.enteredAtMs('Terminating') < MINUTE_MS / 2 ? slowdown * SECOND_MS : 5 * SECOND_MS;
  }
  return slowdown * (pass.phase === 'Verifying' || !pass.node?.ready ? 2 * SECOND_MS : 10 * SECOND_MS);
}

/** The cloud has no watch. Polls fall on multiples of the interval, so all nodes in flight share one batched call. */
function nextPollAtMs(pass: Pass): number {
  const call = pass.journal.last(DESCRIBE_KEY);
  if (!call || call.failures > 0) return retryAtMs(call);
  const termination = pass.journal.last(TERMINATE_KEY);
  if (termination?.count === 1 && termination.finishedAtMs > call.startedAtMs) return 0;
  const intervalMs = pollIntervalMs(pass);
  return (Math.floor(call.finishedAtMs / intervalMs) + 1) * intervalMs;
}

/** "Not found" is also what a new instance, or the wrong region, looks like. It has to last, on a Node that is not Ready. */
function isOrphan(pass: Pass): boolean {
  const call = pass.journal.last(DESCRIBE_KEY);
  if (call?.outcome.type !== 'Described') return false;
  if (call.outcome.instance) {
    pass.status.instanceMissingSince = undefined;
    return false;
  }
  pass.status.instanceMissingSince ??= toTime(call.finishedAtMs);
  const believedAtMs = toMs(pass.status.instanceMissingSince) + pass.settings.orphanGraceMs;
  return !pass.node?.ready && call.startedAtMs >= believedAtMs;
}

/** Keeps watch on the instance, and says whether the cloud has shown it to be gone. */
export function isInstanceGone(pass: Pass): boolean {
  const instanceId = pass.status.target?.instanceID;
  if (instanceId === undefined) return false;
  const state = pass.journal.outcome(TERMINATE_KEY, 'TerminationAccepted')?.state;
  const terminated = state === 'terminated' || instanceOf(pass)?.state === 'terminated';
  if (terminated || isOrphan(pass)) {
    const [reason, what] = terminated ? ['Terminated', 'is terminated'] : ['NotFound', 'no longer exists'];
    pass.setCondition('InstanceGone', true, reason, `instance ${instanceId} ${what}`);
    reportUnpaidGrowth(pass);
    reportMissedShrink(pass);
    return true;
  }
  pass.attempt({ type: 'DescribeInstance', key: DESCRIBE_KEY, instanceId }, nextPollAtMs(pass));
  return false;
}

/** Shows why nothing is known of the instance, if that is so. */
export function blockOnUnknownInstance(pass: Pass): void {
  if (pass.blockOnFailure(DESCRIBE_KEY, instanceSubject(pass))) return;
  const sinceMs = toMs(pass.status.instanceMissingSince);
  if (sinceMs === undefined) return;
  const ready = pass.node?.ready === true;
  const message = ready
    ? 'the cloud does not find it, but the Node is Ready, so that is not believed; check the region and account'
    : 'the cloud does not find it; waiting out the orphan grace period';
  const forceAtMs = ready ? undefined : sinceMs + pass.settings.orphanGraceMs;
  pass.block({ ...instanceSubject(pass), reason: 'InstanceNotFound', message }, forceAtMs);
}
