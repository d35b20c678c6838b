import type { Step } from '../pass.ts';

/** Mirrors the record that does the work. That one reads this record's reason and deadline by itself. */
export const folded: Step = (pass) => {
  const { status } = pass;
  const leader = pass.cluster
    .disruptionsOf(pass.nodeName)
    .find((other) => other.name === status.foldedInto && other.status.target?.nodeUID === status.target?.nodeUID);
  if (!leader) {
    status.foldedInto = undefined;
    return 'UNFOLD';
  }
  status.startedAt = leader.status.startedAt;
  status.deadline = leader.status.deadline;
  switch (leader.status.phase) {
    case 'Succeeded':
      return 'DONE';
    case 'Cancelled':
    case 'Failed':
      status.ending = leader.status.ending;
      return leader.status.phase === 'Failed' ? 'FAIL' : 'CANCEL';
    default:
      pass.block({ kind: 'NodeDisruption', name: leader.name, reason: 'Folded', message: 'is retiring this node' });
      return undefined;
  }
};
