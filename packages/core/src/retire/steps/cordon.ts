import { toMs, toTime } from '@lastcall/api';
import { keepTime } from '../deadline.ts';
import { ensureMark, markKey } from '../marks.ts';
import type { Step } from '../pass.ts';

export const cordon: Step = (pass) => {
  const { status } = pass;
  if (ensureMark(pass, 'cordon')) {
    // A kubelet can write its Node's annotations, so the time in the claim is kept within what is possible.
    const claimedAtMs = Math.min(toMs(pass.claim?.cordonedAt) ?? pass.nowMs, pass.nowMs);
    status.startedAt ??= toTime(Math.max(claimedAtMs, toMs(status.requestedAt) ?? 0));
    pass.setCondition('Cordoned', true, 'Cordoned', 'no new pods are scheduled to the node');
    keepTime(pass);
    return 'DONE';
  }
  const failure = pass.journal.outcome(markKey(['cordon']), 'Failed');
  if (failure) pass.setCondition('Cordoned', false, 'Refused', failure.message);
  // Only a deadline that does not count from the cordon can pass here: a deleted Node's, or the cloud's.
  const inTime = pass.isBefore(pass.schedule.deadlineMs) || (!failure && pass.isBefore(pass.overtimeUntilMs));
  return inTime ? undefined : 'DEADLINE';
};
