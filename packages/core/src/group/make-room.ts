import { type NodeDisruptionStatus, type Replacement, toMs } from '@lastcall/api';
import type { Group } from '../cloud/index.ts';
import { instanceSubject } from '../retire/instance.ts';
import type { Pass } from '../retire/pass.ts';
import { change, changeState, groupSubject, mayLag, type View } from './calls.ts';
import { peersOf } from './shrink.ts';

export function updateReplacement(pass: Pass, fields: Partial<Replacement>): Replacement {
  pass.status.replacement = { state: 'Requested', ...pass.status.replacement, ...fields };
  return pass.status.replacement;
}

/**
 * Swapping an instance back moves the desired capacity by one and back again. Where the group's limits leave no room for
 * every swap at once, they take turns, or one would use up the room that another has made.
 */
export function mustWaitForRoom(pass: Pass, view: View, group: Group): boolean {
  const rivals = peersOf(pass).filter(
    ({ status: { phase, replacement, groupChange } }) =>
      replacement?.method === 'Detach' && (phase === 'Undoing' || (replacement.undo && mayLag(view, groupChange))),
  );
  if (group.maxSize - group.minSize > rivals.length) return false;
  const sinceMs = ({ timeline }: NodeDisruptionStatus): number =>
    toMs(timeline?.findLast(({ phase }) => phase === 'Undoing')?.at) ?? 0;
  const ahead = rivals.find(
    ({ name, status }) =>
      status.phase !== 'Undoing' || (sinceMs(status) - sinceMs(pass.status) || (name < pass.record.name ? -1 : 1)) < 0,
  );
  if (!ahead) return false;
  const message = `goes first, since the group ${group.name} has room to take back one instance at a time`;
  pass.block({ kind: 'NodeDisruption', name: ahead.name, reason: 'Undoing', message });
  return true;
}

export function blockForRoom(pass: Pass): void {
  const message = `is at its maximum size; raise it by one, so that ${instanceSubject(pass).name} can be attached again`;
  pass.block({ ...groupSubject(pass), reason: 'NoRoom', message });
}

/**
 * A group of fixed size can neither lose the new instance nor take the old one back. It is the minimum that gives way:
 * putting that back can only launch an instance, while putting a maximum back can terminate an undrained one.
 */
export function lowerMinimum(pass: Pass, view: View, group: Group): void {
  const instanceId = instanceSubject(pass).name;
  if (change(pass, view, 'LowerMinimum', instanceId)) updateReplacement(pass, { minimumBefore: group.minSize });
  const made = changeState(pass, view, 'LowerMinimum', instanceId).type === 'Made';
  // Whatever declares the group has put the minimum back, and is not fought.
  if (made && !mayLag(view, pass.status.groupChange)) blockForRoom(pass);
}

/** Says whether the minimum is no longer as Lastcall set it. Limits that someone else has set meanwhile are kept. */
export function restoreMinimum(pass: Pass, view: View | undefined): boolean {
  const before = pass.status.replacement?.minimumBefore;
  if (before === undefined) return true;
  if (!view) return false;
  const { group } = view;
  const { groupChange } = pass.status;
  const instanceId = instanceSubject(pass).name;
  const lowered = group?.minSize === before - 1 && before <= group.maxSize;
  if (lowered && changeState(pass, view, 'RestoreMinimum', instanceId).type !== 'Made') {
    change(pass, view, 'RestoreMinimum', instanceId);
    return false;
  }
  if (groupChange?.action === 'LowerMinimum' && mayLag(view, groupChange)) return false;
  updateReplacement(pass, { minimumBefore: undefined });
  return true;
}
