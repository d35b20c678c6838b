import { MINUTE_MS, type Replacement, SECOND_MS } from '@lastcall/api';
import { activeMembers, type Group, type Member } from '../cloud/index.ts';
import { isActive, isWorkload, membershipOf, type Node } from '../model/index.ts';
import { recordName } from '../retire/guard.ts';
import { instanceOf, instanceSubject, isInstanceGone } from '../retire/instance.ts';
import type { Pass } from '../retire/pass.ts';
import { change, changeState, groupSubject, mayLag, type View, viewGroup } from './calls.ts';
import { claimReplacement, nodeOfInstance } from './claim.ts';
import { blockForRoom, lowerMinimum, mustWaitForRoom, restoreMinimum, updateReplacement } from './make-room.ts';
import { isDetached, shows, wasAccepted } from './replace.ts';
import { canLose, reportSurplus, reportUnpaidGrowth, reportUnrestored } from './shrink.ts';

/** A group takes up to a minute or so to act on a request, so a cancel can come before the launch. */
const LAUNCH_PATIENCE_MS = 3 * MINUTE_MS;
/** How long putting a minimum back may hold up a node that has a deadline. */
const RESTORE_ALLOWANCE_MS = 3 * SECOND_MS;

function settleSurplus(pass: Pass, leftBecause?: string): void {
  updateReplacement(pass, { undo: { surplusSettled: true } });
  pass.storeFirst = true;
  if (leftBecause !== undefined) reportSurplus(pass, leftBecause);
}

/** A replacement that has joined may hold pods by now, so it is retired like any node, with no deadline. */
function retireSurplus(pass: Pass, node: Node): void {
  const name = recordName(node.name, `undo-${pass.record.uid.slice(0, 8)}`);
  const record = pass.cluster.disruptionsOf(node.name).find((each) => each.name === name);
  if (record && !isActive(record) && record.status.phase !== 'Succeeded') {
    settleSurplus(pass, `node ${node.name} could not be retired (${record.status.message})`);
    return;
  }
  pass.storeFirst ||= pass.status.replacement?.undo?.retiring !== name;
  updateReplacement(pass, { nodeName: node.name, undo: { retiring: name } });
  pass.block({ kind: 'NodeDisruption', name, reason: 'Undoing', message: 'is retiring the replacement' });
}

function removeMember(pass: Pass, view: View, member: Member): void {
  const node = nodeOfInstance(pass.cluster, member.id);
  if (node && membershipOf(pass.cluster, node).type === 'Managed') retireSurplus(pass, node);
  else if (node && pass.cluster.podsOn(node.name).some(isWorkload)) {
    settleSurplus(pass, `node ${node.name} runs pods, and is in no pool`);
  } else if (change(pass, view, 'Shrink', member.id)) updateReplacement(pass, { undo: { shrinking: true } });
}

function removeSurplus(pass: Pass, view: View, group: Group, replacement: Replacement, detached: boolean): void {
  const { instanceID, undo } = replacement;
  const members = activeMembers(group);
  const asked = undo?.retiring !== undefined || undo?.shrinking === true;
  const member = asked ? members.find(({ id }) => id === instanceID) : claimReplacement(pass, group, replacement);
  if (member) {
    pass.storeFirst ||= member.id !== instanceID;
    if (member.id !== instanceID) updateReplacement(pass, { instanceID: member.id, nodeName: undefined });
    else if (asked || canLose(group, member.weight)) removeMember(pass, view, member);
    else if (detached && group.minSize === group.maxSize) lowerMinimum(pass, view, group);
    else settleSurplus(pass);
    return;
  }
  if (asked || (members.length >= group.desiredSize && replacement.state !== 'Ready')) settleSurplus(pass);
  else if (replacement.state === 'Ready') settleSurplus(pass, `its replacement ${instanceID} went by other means`);
  else if (detached || pass.isBefore(pass.enteredAtMs('Undoing') + LAUNCH_PATIENCE_MS)) {
    const message = 'waiting for the instance that it was asked for, to give it back';
    pass.block({ ...groupSubject(pass), reason: 'AwaitingLaunch', message });
  } else settleSurplus(pass, 'it has not launched the instance that it was asked for');
}

/** Since when an interruption, or the deletion of the Node, has been waiting for this record to end. */
function awaitedSinceMs(pass: Pass): number | undefined {
  const interruption = pass.cluster
    .disruptionsOf(pass.nodeName)
    .find(
      (other) =>
        other.uid !== pass.record.uid &&
        other.status.phase !== 'Folded' &&
        isActive(other) &&
        other.spec.reason === 'Interrupted',
    );
  return interruption?.createdAtMs ?? (pass.nodeIsBeingDeleted ? (pass.node?.deletedAtMs ?? 0) : undefined);
}

/** The old instance is going after all, so its replacement is needed, and what waits behind this record must start. */
function keepReplacement(pass: Pass, sinceMs: number | undefined): boolean {
  const minimum = pass.status.replacement?.minimumBefore;
  if (minimum !== undefined && !restoreMinimum(pass, viewGroup(pass))) {
    if (sinceMs === undefined || pass.isBefore(sinceMs + RESTORE_ALLOWANCE_MS)) return false;
    reportUnrestored(pass, 'MinimumLowered', `may be left with a lower minimum size; set it back to ${minimum}`);
  }
  reportUnpaidGrowth(pass);
  return true;
}

/**
 * Gives back a replacement that is no longer needed, and says whether that is done. It is never done while the old
 * instance runs outside its group. The desired capacity is only ever lowered together with a named instance.
 */
export function undoReplacement(pass: Pass): boolean {
  const stored = pass.status.replacement;
  if (!stored?.method) return true;
  const sinceMs = awaitedSinceMs(pass);
  if (sinceMs !== undefined || isInstanceGone(pass) || instanceOf(pass)?.state === 'shutting-down') {
    return keepReplacement(pass, sinceMs);
  }
  const view = viewGroup(pass);
  if (!view?.group) return view !== undefined;
  const { group } = view;
  const instanceId = instanceSubject(pass).name;
  if (!wasAccepted(pass, view, stored)) return changeState(pass, view, stored.method, instanceId).type !== 'InDoubt';
  const replacement = updateReplacement(pass, { accepted: true, undo: stored.undo ?? {} });
  const { groupChange } = pass.status;
  if (!shows(group, replacement, groupChange) && mayLag(view, groupChange) && groupChange?.action === stored.method)
    return false;
  if (stored.method === 'Detach' && mustWaitForRoom(pass, view, group)) return false;

  const detached = stored.method === 'Detach' && isDetached(group, instanceId);
  // Only the last change is remembered, so a shrink is seen through before another is made.
  if (replacement.undo?.shrinking) removeSurplus(pass, view, group, replacement, detached);
  if (pass.status.replacement?.undo?.shrinking) return false;
  if (detached && group.desiredSize < group.maxSize) {
    change(pass, view, 'Attach', instanceId);
    return false;
  }
  if (!pass.status.replacement?.undo?.surplusSettled) removeSurplus(pass, view, group, replacement, detached);
  if (!pass.status.replacement?.undo?.surplusSettled) return false;
  if (!restoreMinimum(pass, view)) return false;
  if (detached) blockForRoom(pass);
  else updateReplacement(pass, { earlierInstances: undefined });
  return !detached;
}
