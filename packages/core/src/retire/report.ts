import { type Blocker, isFinal, type NodeDisruptionStatus, type PodEntry } from '@lastcall/api';
import { isCancellable } from './machine.ts';
import type { Pass } from './pass.ts';

const MOST_BLOCKERS = 20;
const LONGEST_MESSAGE = 400;
/** Blockers that need nobody's attention, because they clear by themselves. */
const PASSING: ReadonlySet<string> = new Set(['Evicting', 'Forcing', 'Terminating', 'ShuttingDown']);

function clip(text: string): string {
  if (text.length <= LONGEST_MESSAGE) return text;
  // The API server would replace half a character, and the stored status would never equal the decided one.
  return `${text.slice(0, LONGEST_MESSAGE - 3).replace(/\p{Surrogate}$/u, '')}...`;
}

export function blockerName({ namespace, name }: Blocker): string {
  return namespace ? `${namespace}/${name}` : name;
}

function compareBlockers(a: Blocker, b: Blocker): number {
  const urgency = (blocker: Blocker): number => (PASSING.has(blocker.reason) ? 2 : Number(blocker.kind === 'Pod'));
  const dueMs = ({ forceAt }: Blocker): number => (forceAt ? Date.parse(forceAt) : Number.MAX_SAFE_INTEGER);
  return urgency(a) - urgency(b) || dueMs(a) - dueMs(b) || (blockerName(a) < blockerName(b) ? -1 : 1);
}

function tally(pods: readonly PodEntry[] = []): string {
  const count = (outcome: PodEntry['outcome']): number => pods.filter((pod) => pod.outcome === outcome).length;
  return `${count('Evicted')} evicted${count('Forced') > 0 ? `, ${count('Forced')} forced` : ''}`;
}

function summary(status: NodeDisruptionStatus, blockers: readonly Blocker[]): string | undefined {
  const [first] = blockers;
  if (first) {
    const more = blockers.length > 1 ? ` (+${blockers.length - 1} more)` : '';
    return `${first.kind} ${blockerName(first)}: ${first.message}${more}`;
  }
  if (status.phase !== 'Succeeded') return status.ending?.message;
  return status.foldedInto
    ? `retired by ${status.foldedInto}`
    : `instance ${status.target?.instanceID} is gone; ${tally(status.pods)}`;
}

/** The status that a pass leaves, with what people read rendered from what the steps found. */
export function statusOf(pass: Pass): NodeDisruptionStatus {
  const { status } = pass;
  const blockers = pass.blockers
    .map((blocker) => ({ ...blocker, message: clip(blocker.message) }))
    .sort(compareBlockers);
  const pods = pass.roster
    .entries()
    .map((entry) => (entry.message ? { ...entry, message: clip(entry.message) } : entry));
  status.phase = pass.phase;
  status.observedGeneration = pass.record.generation;
  status.blockers = blockers.length > 0 ? blockers.slice(0, MOST_BLOCKERS) : undefined;
  status.pods = pods.length > 0 ? pods : undefined;
  status.message = summary(status, blockers);
  if (!isCancellable(pass.phase) && pass.trueSinceMs('Blocked')) {
    pass.setCondition('Blocked', false, 'DrainEnded', 'the drain has ended');
  }
  if (isFinal(pass.phase)) pass.setCondition('Finished', true, pass.phase, status.message ?? '');
  return status;
}
