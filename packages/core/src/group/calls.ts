import { type GroupChange, MINUTE_MS, SECOND_MS, toMs, toTime } from '@lastcall/api';
import type { ChangeGroup, Group } from '../cloud/index.ts';
import { type Pass, retryAtMs } from '../retire/pass.ts';

export const READ_KEY = 'DescribeGroup';
const CHANGE_KEY = 'ChangeGroup';

/** How long a change that got no answer has to show in the group before it is taken not to have been made. */
const SETTLE_MS = 10 * SECOND_MS;
/** A description lists every member, so a large group is read less often. */
const POLL_MS_PER_MEMBER = 2;

/** A group as it was after every change that this disruption has asked for. */
export interface View {
  readonly group: Group | undefined;
  readonly readAtMs: number;
}

/** What this process knows of a change. After a restart, one that is stored is in doubt. */
export type ChangeState =
  | { readonly type: 'NotAsked' | 'Made' | 'InDoubt' | 'NotMade' }
  | { readonly type: 'Refused'; readonly code: string | undefined; readonly message: string };

export function groupSubject(pass: Pass): { kind: 'AutoScalingGroup'; name: string } {
  return { kind: 'AutoScalingGroup', name: pass.status.group?.name ?? '' };
}

export function isDenied(code: string | undefined): boolean {
  return /^AccessDenied/.test(code ?? '');
}

/** Keeps reading the instance's group, and returns what is fit to decide from. Polls of all nodes fall together. */
export function viewGroup(pass: Pass): View | undefined {
  const { journal, phase, nowMs } = pass;
  if (journal.isRunning(CHANGE_KEY)) return undefined;
  const epoch = `${phase} ${journal.last(CHANGE_KEY)?.count ?? 0}`;
  const instanceId = pass.status.target?.instanceID ?? '';
  const effect = { type: 'DescribeGroup', key: READ_KEY, instanceId, group: groupSubject(pass).name, epoch } as const;
  const read = journal.last(READ_KEY);
  const current = read?.effect.type === 'DescribeGroup' && read.effect.epoch === epoch;
  if (!read || !current || read.outcome.type !== 'GroupDescribed') {
    pass.attempt(effect, current ? retryAtMs(read) : 0);
    pass.blockOnFailure(READ_KEY, groupSubject(pass));
    return undefined;
  }
  const { group } = read.outcome;
  const paceMs = nowMs - pass.enteredAtMs(phase) < MINUTE_MS / 2 ? SECOND_MS : 5 * SECOND_MS;
  const intervalMs = Math.max(paceMs, (group?.members.length ?? 0) * POLL_MS_PER_MEMBER);
  pass.attempt(effect, (Math.floor(read.finishedAtMs / intervalMs) + 1) * intervalMs);
  return nowMs - read.finishedAtMs > 3 * intervalMs ? undefined : { group, readAtMs: read.startedAtMs };
}

/** Whether a read may be too early to show a change, even one that was answered. */
export function mayLag(view: View, groupChange: GroupChange | undefined): boolean {
  return groupChange !== undefined && view.readAtMs < toMs(groupChange.at) + SETTLE_MS;
}

export function hasMade({ journal }: Pass, action: ChangeGroup['action']): boolean {
  const call = journal.last(CHANGE_KEY);
  return call?.effect.type === 'ChangeGroup' && call.effect.action === action && call.outcome.type === 'GroupChanged';
}

export function changeState(pass: Pass, view: View, action: ChangeGroup['action'], instanceId: string): ChangeState {
  const last = pass.journal.last(CHANGE_KEY);
  const stored = pass.status.groupChange;
  const storedAtMs = stored?.action === action && stored.instanceID === instanceId ? toMs(stored.at) : undefined;
  const asked = last?.effect.type === 'ChangeGroup' && last.effect.action === action;
  const call =
    asked && last.effect.instanceId === instanceId && last.startedAtMs >= (storedAtMs ?? 0) ? last : undefined;
  if (call?.outcome.type === 'GroupChanged') return { type: 'Made' };
  if (call?.outcome.type === 'Failed')
    return { type: 'Refused', code: call.outcome.code, message: call.outcome.message };
  const sinceMs = call?.finishedAtMs ?? storedAtMs;
  if (sinceMs === undefined) return { type: 'NotAsked' };
  return { type: view.readAtMs < sinceMs + SETTLE_MS ? 'InDoubt' : 'NotMade' };
}

/**
 * Asks for a change that `view` shows to be still needed, and says whether this pass sends it. It is stored first, and
 * is sent again only when it was refused, or when the group has had time to show it and does not.
 */
export function change(pass: Pass, view: View, action: ChangeGroup['action'], instanceId: string): boolean {
  const state = changeState(pass, view, action, instanceId);
  const subject = groupSubject(pass);
  if (state.type === 'Refused')
    pass.block({ ...subject, reason: 'CallFailed', message: `${state.message} (retrying)` });
  if (state.type === 'InDoubt') {
    const message = `a request (${action} ${instanceId}) got no answer; watching whether it took effect`;
    pass.block({ ...subject, reason: 'InDoubt', message });
  }
  if (!view.group || state.type === 'Made' || state.type === 'InDoubt') return false;
  if (state.type === 'Refused' && pass.isBefore(retryAtMs(pass.journal.last(CHANGE_KEY)))) return false;
  if (action !== 'Terminate') remember(pass, { action, instanceID: instanceId, at: toTime(pass.nowMs) });
  const { name: group, desiredSize, minSize } = view.group;
  pass.attempt({ type: 'ChangeGroup', key: CHANGE_KEY, instanceId, group, action, desiredSize, minSize }, 0);
  return true;
}

function remember(pass: Pass, groupChange: GroupChange): void {
  pass.status.groupChange = groupChange;
  pass.storeFirst = true;
}
