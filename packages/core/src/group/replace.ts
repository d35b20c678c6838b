import {
  DRAIN_DEFAULTS,
  type GroupChange,
  MINUTE_MS,
  type Reason,
  type Replacement,
  toMs,
  toTime,
} from '@lastcall/api';
import { type Group, isLeaving, memberOf } from '../cloud/index.ts';
import { isWorkload, type Node, volumesOf } from '../model/index.ts';
import { isBraked } from '../retire/deadline.ts';
import { instanceSubject } from '../retire/instance.ts';
import type { Finding } from '../retire/machine.ts';
import { ensureMark } from '../retire/marks.ts';
import type { Pass, Step } from '../retire/pass.ts';
import {
  change,
  changeState,
  groupSubject,
  hasMade,
  isDenied,
  mayLag,
  READ_KEY,
  type View,
  viewGroup,
} from './calls.ts';
import { chooseMethod } from './choose-method.ts';
import { claimReplacement, nodeOfInstance } from './claim.ts';
import { peersOf, shrinks } from './shrink.ts';

export const REPLACEMENT_PATIENCE_MS = 15 * MINUTE_MS;
const PLANNED_REASONS: readonly Reason[] = ['Expired', 'Drifted', 'MaxLifetime'];
/** Kubernetes, cloud controllers, and network and storage agents each hold a new node this way until they run on it. */
const STARTUP_TAINT = /not-ready$|uninitialized$/;

export function wantsReplacementFirst(pass: Pass): boolean {
  const first = (pass.policy.replacement ?? DRAIN_DEFAULTS.replacement) === 'BeforeDrain';
  const planned = PLANNED_REASONS.includes(pass.reason) && !pass.nodeIsBeingDeleted;
  return first && planned && pass.status.group !== undefined && !shrinks(pass.record);
}

/** Whether the group took the request, by its own answer or, where that was lost, by what it shows. */
export function wasAccepted(pass: Pass, view: View, replacement: Replacement): boolean {
  const { accepted, method, desiredBefore = 0, earlierInstances = [] } = replacement;
  if (accepted || !method || !view.group) return accepted === true;
  const instanceId = instanceSubject(pass).name;
  const { type } = changeState(pass, view, method, instanceId);
  if (type === 'Made') return true;
  if (method === 'Detach') return isDetached(view.group, instanceId);
  return type !== 'Refused' && view.group.desiredSize + shrunkSince(pass, view.group, earlierInstances) > desiredBefore;
}

/** How many of these members other disruptions have shrunk the group by, which would otherwise hide a growth. */
function shrunkSince(pass: Pass, group: Group, earlierInstances: readonly string[]): number {
  const asked = peersOf(pass).map(
    ({ status: { groupChange } }) => groupChange?.action === 'Shrink' && groupChange.instanceID,
  );
  const staying = new Set(stayingIds(group));
  return earlierInstances.filter((id) => !staying.has(id) && asked.includes(id)).length;
}

function stayingIds({ members }: Group): string[] {
  return members.filter((member) => !isLeaving(member)).map(({ id }) => id);
}

export function isDetached(group: Group, instanceId: string): boolean {
  return memberOf(group, instanceId)?.lifecycleState.startsWith('Detach') ?? true;
}

/** Whether a group is as this change leaves it. */
export function shows(group: Group, { desiredBefore = 0 }: Replacement, groupChange: GroupChange | undefined): boolean {
  const member = memberOf(group, groupChange?.instanceID ?? '');
  if (groupChange?.action === 'Grow') return group.desiredSize > desiredBefore;
  return (member !== undefined && !isLeaving(member)) === (groupChange?.action === 'Attach');
}

function skip(pass: Pass, why: string): Finding {
  const message = `no replacement first, so AfterTermination applies: ${why}`;
  pass.status.replacement = { state: 'Skipped', message };
  pass.setCondition('ReplacementReady', false, 'AfterTermination', message);
  return 'DONE';
}

function hasZonalVolumes({ cluster, pods }: Pass): boolean {
  return pods
    .filter(isWorkload)
    .flatMap((pod) => volumesOf(cluster, pod).flatMap((name) => cluster.volume(name) ?? []))
    .some(({ nodeAffinity, topologyLabels }) => JSON.stringify([nodeAffinity, topologyLabels]).includes('zone'));
}

/** Growing is judged by the size of the group afterwards, so only one disruption may be at it at a time. */
function mustWaitToGrow(pass: Pass, view: View, group: Group): boolean {
  const rank = (name: string, replacement: Replacement | undefined): string => `${replacement ? 0 : 1} ${name}`;
  return peersOf(pass).some(({ name, status: { phase, hold, replacement, groupChange } }) => {
    if (replacement?.accepted) return mayLag(view, groupChange) && !shows(group, replacement, groupChange);
    return phase === 'Replacing' && !hold && rank(name, replacement) < rank(pass.record.name, pass.status.replacement);
  });
}

function request(pass: Pass, view: View, group: Group): Finding | undefined {
  const instanceId = instanceSubject(pass).name;
  const earlier = pass.status.replacement;
  if (earlier?.method) {
    const state = changeState(pass, view, earlier.method, instanceId);
    if (state.type === 'InDoubt') return void change(pass, view, earlier.method, instanceId);
    const lasting = state.type === 'Refused' && (isDenied(state.code) || state.code === 'ValidationError');
    if (lasting) return skip(pass, state.message);
  }
  const member = memberOf(group, instanceId);
  if (!member) return skip(pass, `the instance is not in the group ${group.name}`);
  const zone = hasZonalVolumes(pass) ? member.zone : undefined;
  const method = chooseMethod(group, member, zone);
  if (typeof method !== 'string') return skip(pass, method.why);
  if (isBraked(pass) || (method === 'Grow' && mustWaitToGrow(pass, view, group))) return undefined;
  if (!change(pass, view, method, instanceId)) return undefined;
  pass.status.replacement = {
    state: 'Requested',
    method,
    zone,
    requestedAt: earlier?.requestedAt ?? toTime(pass.nowMs),
    desiredBefore: group.desiredSize,
    earlierInstances: stayingIds(group),
  };
  return undefined;
}

function canTakePods(node: Node): boolean {
  const starting = node.taints.some(({ key }) => STARTUP_TAINT.test(key));
  return node.ready && !node.cordoned && node.deletedAtMs === undefined && !starting;
}

function awaitReady(pass: Pass, group: Group, replacement: Replacement): Finding | undefined {
  const member = claimReplacement(pass, group, replacement);
  const node = member && nodeOfInstance(pass.cluster, member.id);
  const claimed = { ...replacement, accepted: true, instanceID: member?.id, nodeName: node?.name };
  // A claim counts once it is stored, so that a rival for the same member has been able to see it.
  if (node && canTakePods(node) && replacement.instanceID === member?.id) {
    pass.status.replacement = { ...claimed, state: 'Ready', earlierInstances: undefined };
    pass.setCondition('ReplacementReady', true, 'Ready', `node ${node.name} is Ready in its place`);
    return 'DONE';
  }
  pass.status.replacement = claimed;
  pass.storeFirst ||= !replacement.accepted || replacement.instanceID !== member?.id;
  const where = replacement.zone ? ` in ${replacement.zone}` : '';
  const what = member ? `${node ? `node ${node.name} to be Ready` : `${member.id} to join`}` : `a new instance${where}`;
  pass.block({ ...groupSubject(pass), reason: 'AwaitingReplacement', message: `waiting for ${what}` });
  return undefined;
}

/** A stronger reason does not wait for capacity, and a deadline that the cloud imposes keeps half its time for the drain. */
function isOutOfTime(pass: Pass): boolean {
  return !wantsReplacementFirst(pass) || !pass.isBefore((pass.enteredAtMs('Replacing') + pass.schedule.deadlineMs) / 2);
}

function progress(pass: Pass): Finding | undefined {
  const view = viewGroup(pass);
  const { replacement } = pass.status;
  const failure = pass.journal.outcome(READ_KEY, 'Failed');
  if (!replacement && failure && isDenied(failure.code)) return skip(pass, failure.message);
  if (!view) return undefined;
  if (!view.group) return skip(pass, `the group ${groupSubject(pass).name} no longer exists`);
  if (replacement && wasAccepted(pass, view, replacement)) return awaitReady(pass, view.group, replacement);
  return request(pass, view, view.group);
}

/** Gets a Ready Node in this one's place before anything is cordoned. */
export const replace: Step = (pass) => {
  if (isOutOfTime(pass)) {
    const { replacement } = pass.status;
    if (!replacement) return skip(pass, 'the node has to go sooner');
    // The termination has to know whether there is growth to give back.
    if (hasMade(pass, 'Grow')) pass.status.replacement = { ...replacement, accepted: true };
    pass.setCondition('ReplacementReady', false, 'NotAwaited', 'the node has to go before its replacement is Ready');
    return 'DONE';
  }
  ensureMark(pass, 'keep');
  const finding = progress(pass);
  const { replacement } = pass.status;
  const giveUpAtMs = (toMs(replacement?.requestedAt) ?? Number.POSITIVE_INFINITY) + REPLACEMENT_PATIENCE_MS;
  if (finding || !replacement || pass.isBefore(giveUpAtMs)) return finding;
  // After a restart, what has happened meanwhile is read before it is judged.
  if (!pass.journal.last(READ_KEY) || replacement.instanceID !== pass.record.status.replacement?.instanceID) {
    return undefined;
  }
  const message = `no replacement was Ready after 15 minutes (${pass.blockers[0]?.message ?? 'the group did not answer'})`;
  pass.status.replacement = { ...replacement, state: 'TimedOut' };
  pass.setCondition('ReplacementReady', false, 'TimedOut', message);
  return pass.fail('ReplacementNotReady', message);
};
