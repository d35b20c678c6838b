import { formatDuration, type Ledger, SECOND_MS, toMs, toTime } from '@lastcall/api';
import { REPLACEMENT_PATIENCE_MS } from '../group/replace.ts';
import { qualifiedName } from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import type { Census } from './census.ts';
import { COOLDOWN_MS } from './cooldowns.ts';
import type { Displaced } from './displaced.ts';
import type { Unreplaced } from './groups.ts';
import type { FleetInput } from './input.ts';
import type { Wait } from './wait.ts';

/** A watch that is only reconnecting is behind for less than this. */
export const STALE_AFTER_MS = 5 * SECOND_MS;

const PATIENCE = formatDuration(REPLACEMENT_PATIENCE_MS);

/** What the pool's disruptions have left unfinished. */
export interface Aftermath {
  readonly displaced: readonly Displaced[];
  readonly unreplaced: readonly Unreplaced[];
  readonly failedReplacement: Ledger['failedReplacement'];
}

export interface Trip {
  readonly reason: 'StaleView' | 'PodsUnschedulable' | 'PodsNotReady' | 'ReplacementNotReady';
  readonly message: string;
  readonly untilMs?: number;
}

export function failedReplacementOf({ pool }: FleetInput, census: Census, alarm: Alarm): Ledger['failedReplacement'] {
  let latest = pool.status.ledger?.failedReplacement;
  for (const { spec, status } of census.finished) {
    if (status.pool !== pool.name || status.ending?.reason !== 'ReplacementNotReady' || !status.finishedAt) continue;
    if (toMs(status.finishedAt) > (toMs(latest?.at) ?? 0)) latest = { node: spec.nodeName, at: status.finishedAt };
  }
  return latest && alarm.isBefore(toMs(latest.at) + COOLDOWN_MS) ? latest : undefined;
}

function named({ pod, move }: Displaced): string {
  return `pod ${qualifiedName(pod)}, which replaces one moved off ${move.node},`;
}

/** Why the breaker is open, if it is. It closes by itself once that no longer holds. */
export function tripOf({ staleForMs = 0 }: FleetInput, aftermath: Aftermath, alarm: Alarm): Trip | undefined {
  if (staleForMs > STALE_AFTER_MS) {
    return { reason: 'StaleView', message: "the controller's view of the cluster is out of date" };
  }
  const { displaced, unreplaced, failedReplacement } = aftermath;
  const homeless = displaced.find(({ pod }) => pod.unschedulable);
  if (homeless) return { reason: 'PodsUnschedulable', message: `${named(homeless)} is unschedulable` };

  const isLate = (sinceMs: number): boolean => !alarm.isBefore(sinceMs + REPLACEMENT_PATIENCE_MS);
  const slow = displaced.find(({ pod }) => isLate(pod.createdAtMs));
  if (slow) return { reason: 'PodsNotReady', message: `${named(slow)} is not Ready after ${PATIENCE}` };

  const gap = unreplaced.find(({ goneAt }) => isLate(toMs(goneAt)));
  if (gap) {
    const message = `group ${gap.group} has no Ready node in place of ${gap.node} after ${PATIENCE}`;
    return { reason: 'ReplacementNotReady', message };
  }
  if (!failedReplacement) return undefined;
  const untilMs = toMs(failedReplacement.at) + COOLDOWN_MS;
  const message = `the replacement of ${failedReplacement.node} never became Ready; the next try is at ${toTime(untilMs)}`;
  return { reason: 'ReplacementNotReady', message, untilMs };
}

/**
 * A node that is gone keeps its place in the budgets until what replaces it, and its pods, is Ready. Without that, a
 * roll could run through the whole pool before the breaker's patience ran out.
 */
export function settlingOf({ displaced, unreplaced }: Aftermath, census: Census): { nodes: number; wait?: Wait } {
  const pods = displaced.filter(({ move }) => !census.flights.has(move.node));
  const nodes = new Set([...pods.map(({ move }) => move.node), ...unreplaced.map(({ node }) => node)]).size;
  const [[pod], [gap]] = [pods, unreplaced];
  const awaited = pod ? named(pod) : gap && `a node in place of ${gap.node}`;
  if (!awaited) return { nodes };
  const message = `waiting for ${awaited} to be Ready; the breaker opens if that takes ${PATIENCE}`;
  return { nodes, wait: { cause: 'Settling', message } };
}
