import { INSTANCE_TAGS, isLeaving, memberOf } from '../cloud/index.ts';
import { instanceOf, instanceSubject } from '../retire/instance.ts';
import type { Step } from '../retire/pass.ts';
import { isDenied, READ_KEY, viewGroup } from './calls.ts';
import { wantsReplacementFirst } from './replace.ts';
import { shrinks, whyNotShrink } from './shrink.ts';

/** The end of Verifying: notes the instance's group, and refuses a shrink that it cannot take. */
export const checkGroup: Step = (pass) => {
  const name = instanceOf(pass)?.tags[INSTANCE_TAGS.group];
  if (name === undefined) return 'DONE';
  pass.status.group ??= { name };
  if (!shrinks(pass.record)) return wantsReplacementFirst(pass) ? 'REPLACE_FIRST' : 'DONE';
  // This node is going whatever its group says.
  if (pass.nodeIsBeingDeleted || pass.reason === 'Interrupted') return 'DONE';

  const view = viewGroup(pass);
  const failure = pass.journal.outcome(READ_KEY, 'Failed');
  if (failure && isDenied(failure.code)) return pass.fail('GroupUnreadable', failure.message);
  if (!view) return undefined;
  const member = memberOf(view.group, instanceSubject(pass).name);
  const objection = view.group && member && !isLeaving(member) && whyNotShrink(pass, view.group, member);
  return objection ? pass.fail(...objection) : 'DONE';
};
