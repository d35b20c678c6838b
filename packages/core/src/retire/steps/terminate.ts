import { terminate } from '../../group/terminate.ts';
import { brakeTermination, isBraked } from '../deadline.ts';
import { instanceOf, TERMINATE_KEY } from '../instance.ts';
import type { Step } from '../pass.ts';

/** It is too late to cancel, since a call that failed may have landed. A hold can still stop the next one. */
export const terminateUnlessHeld: Step = (pass) => {
  const accepted = pass.journal.outcome(TERMINATE_KEY, 'TerminationAccepted');
  if (accepted || instanceOf(pass)?.state === 'shutting-down') return terminate(pass);
  brakeTermination(pass);
  return isBraked(pass) ? undefined : terminate(pass);
};
