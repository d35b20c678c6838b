import { MINUTE_MS, SECOND_MS } from '@lastcall/api';
import { blockOnUnknownInstance, instanceOf, instanceSubject, TERMINATE_KEY } from '../retire/instance.ts';
import { type Pass, retryAtMs, type Step } from '../retire/pass.ts';

const SLOWEST_RETRY_MS = 10 * SECOND_MS;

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

/** Repeats the request until the cloud says `terminated`, which ends the phase from outside. */
export const terminate: Step = (pass) => {
  const subject = instanceSubject(pass);
  pass.attempt({ type: 'TerminateInstance', key: TERMINATE_KEY, instanceId: subject.name }, nextCallAtMs(pass));
  blockOnUnknownInstance(pass);
  if (!pass.blockOnFailure(TERMINATE_KEY, subject) && pass.blockers.length === 0) {
    pass.block({ ...subject, reason: 'ShuttingDown', message: 'is shutting down' });
  }
  return undefined;
};
