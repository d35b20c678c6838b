import { isConsolidation } from '@lastcall/api';
import { type Group, isLeaving, type Member, memberOf } from '../cloud/index.ts';
import { type Disruption, isLeading } from '../model/index.ts';
import type { Pass } from '../retire/pass.ts';

/** Whether the node's group is to be one smaller afterwards. A stronger reason that folds in does not change that. */
export function shrinks({ spec }: Pick<Disruption, 'spec'>): boolean {
  return spec.shrink ?? isConsolidation(spec.reason);
}

/** Whether the termination lowers the desired capacity: to shrink, or to give back what was added for a replacement. */
export function owesDecrement(record: Pick<Disruption, 'spec' | 'status'>): boolean {
  const { replacement } = record.status;
  return shrinks(record) || (replacement?.method === 'Grow' && replacement.accepted === true);
}

/** Says that the group keeps capacity that was added for this disruption. */
export function reportSurplus(pass: Pass, why: string): void {
  reportUnrestored(pass, 'SurplusLeft', `is left one larger: ${why}`);
}

export function reportUnrestored(pass: Pass, reason: string, what: string): void {
  if (pass.status.conditions?.some((each) => each.type === 'GroupRestored' && each.reason === reason)) return;
  const message = `the group ${pass.status.group?.name} ${what}`;
  pass.setCondition('GroupRestored', false, reason, message);
  const { ending } = pass.status;
  if (ending) pass.status.ending = { ...ending, message: `${ending.message}; ${message}` };
}

/** An instance that goes by other means is replaced by its group, even one that was grown for it already. */
export function reportUnpaidGrowth(pass: Pass): void {
  const { replacement, groupChange } = pass.status;
  const repaid = groupChange?.action === 'Shrink' || replacement?.undo?.retiring || replacement?.undo?.surplusSettled;
  if (replacement?.method === 'Grow' && replacement.accepted && !repaid) {
    reportSurplus(pass, 'the instance went before the group could be shrunk by it');
  }
}

/** Says so when the instance has gone before its shrink was asked for. */
export function reportMissedShrink(pass: Pass): void {
  const { group, groupChange, conditions } = pass.status;
  const asked = groupChange?.action === 'Shrink';
  if (!group || !shrinks(pass.record) || asked || conditions?.some(({ type }) => type === 'Shrunk')) return;
  pass.setCondition('Shrunk', false, 'InstanceGone', 'the instance went before the group could be shrunk by it');
}

export function canLose(group: Group, weight: number): boolean {
  return group.desiredSize - weight >= group.minSize;
}

/** The other records that concern this one's group, finished or not. */
export function peersOf({ cluster, record, status }: Pass): Disruption[] {
  return [...cluster.disruptions()].filter(
    (other) => other.status.group?.name === status.group?.name && other.uid !== record.uid,
  );
}

/** Why the group may not shrink by this member, counting the disruptions that are about to shrink it too. */
export function whyNotShrink(pass: Pass, group: Group, member: Member): [reason: string, message: string] | undefined {
  const peers = peersOf(pass).filter(isLeading);
  const isSurplus = peers.some(({ status }) => status.replacement?.undo?.retiring === pass.record.name);
  if (member.protectedFromScaleIn && !isSurplus) {
    return ['ScaleInProtected', `instance ${member.id} is protected from scale-in in the group ${group.name}`];
  }
  const promised = peers
    .filter((peer) => owesDecrement(peer) && peer.status.phase !== 'Verifying' && peer.status.phase !== 'Undoing')
    .flatMap(({ status }) => memberOf(group, status.target?.instanceID ?? '') ?? [])
    .reduce((sum, other) => sum + (isLeaving(other) ? 0 : other.weight), 0);
  if (canLose(group, promised + member.weight)) return undefined;
  const remedy = 'lower it, or retire the node without shrinking';
  return ['AtMinimumSize', `the group ${group.name} would fall below its minimum size of ${group.minSize}; ${remedy}`];
}
