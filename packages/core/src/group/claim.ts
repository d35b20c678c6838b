import { type Replacement, toMs } from '@lastcall/api';
import { activeMembers, type Group, type Member } from '../cloud/index.ts';
import { type Cluster, isActive, type Node } from '../model/index.ts';
import type { Pass } from '../retire/pass.ts';
import { peersOf } from './shrink.ts';

interface Claimant {
  readonly name: string;
  readonly replacement: Replacement;
}

/** Those that need a certain zone choose first, and then those that asked first. */
function inTurn(a: Claimant, b: Claimant): number {
  const free = ({ replacement }: Claimant): number => Number(replacement.zone === undefined);
  const askedMs = ({ replacement }: Claimant): number => toMs(replacement.requestedAt) ?? 0;
  return free(a) - free(b) || askedMs(a) - askedMs(b) || (a.name < b.name ? -1 : 1);
}

function canUse({ replacement }: Claimant, member: Member): boolean {
  const inZone = replacement.undo !== undefined || (replacement.zone ?? member.zone) === member.zone;
  return inZone && replacement.earlierInstances?.includes(member.id) === false;
}

/**
 * The member that stands in for this disruption's instance. A group does not say which launch answers which request, so
 * every disruption that waits works out the same sharing of the new members, and no two keep the same one.
 */
export function claimReplacement(pass: Pass, group: Group, replacement: Replacement): Member | undefined {
  const self = { name: pass.record.name, replacement };
  const members = activeMembers(group);
  const held = new Set<string | undefined>();
  const waiting: Claimant[] = [self];
  for (const peer of peersOf(pass)) {
    const theirs = peer.status.replacement;
    if (!theirs?.method) continue;
    const other = { name: peer.name, replacement: theirs };
    const contested = theirs.instanceID === replacement.instanceID && theirs.state === 'Requested' && !theirs.undo;
    if (theirs.instanceID === undefined) {
      if (isActive(peer) && !theirs.undo?.surplusSettled) waiting.push(other);
    } else if (!contested || inTurn(other, self) < 0) {
      held.add(theirs.instanceID);
    }
  }
  const free = members.filter(({ id }) => !held.has(id));
  const mine = free.find(({ id }) => id === replacement.instanceID);
  if (mine) return mine;

  const offers = free
    .filter((member) => waiting.some((claimant) => canUse(claimant, member)))
    .map((member) => ({ member, wanted: waiting.filter((claimant) => canUse(claimant, member)).length }))
    .sort((a, b) => a.wanted - b.wanted || (a.member.id < b.member.id ? -1 : 1))
    .map(({ member }) => member);
  for (const claimant of waiting.sort(inTurn)) {
    const index = offers.findIndex((member) => canUse(claimant, member));
    const [member] = index < 0 ? [] : offers.splice(index, 1);
    if (claimant === self) return member;
  }
  return undefined;
}

export function nodeOfInstance(cluster: Cluster, instanceId: string): Node | undefined {
  for (const node of cluster.nodes()) if (node.instanceId === instanceId) return node;
  return undefined;
}
