import {
  BUDGET_REASONS,
  type Condition,
  type Ledger,
  type NodePoolStatus,
  toTime,
  type WaitingNode,
  withCondition,
} from '@lastcall/api';
import type { NodeStanding } from './decision.ts';
import { overdueNodes } from './lifetime.ts';
import type { Limits } from './limits.ts';
import type { Situation } from './situation.ts';
import { counted } from './wait.ts';

const MOST_LISTED = 20;
const MOST_NAMED = 3;
const LONGEST_MESSAGE = 2000;

type Finding = readonly [type: string, holds: boolean, reason: string, message: string];

type Held = Extract<NodeStanding, { state: 'Waiting' | 'Kept' }>;

function listed(nodes: readonly Held[]): WaitingNode[] | undefined {
  return capped(nodes)?.map(({ nodeName, reason, wait: { cause, message, untilMs } }) => ({
    node: nodeName,
    reason,
    cause,
    message,
    until: toTime(untilMs),
  }));
}

function capped<Item>(items: readonly Item[]): Item[] | undefined {
  return items.length > 0 ? items.slice(0, MOST_LISTED) : undefined;
}

function someOf(names: readonly string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.toSorted().slice(0, MOST_NAMED).join(', ') + more;
}

function readiness({ rules, brake, census }: Situation): Finding {
  if (!rules) return ['Ready', false, 'InvalidSpec', brake?.message ?? ''];
  const notes = [
    `manages ${counted(census.members.length, 'node')}`,
    census.leftAlone.length > 0 && `leaves ${counted(census.leftAlone.length, 'node')} alone, see status.leftAlone`,
    Number.isFinite(rules.maxLifetimeMs) &&
      rules.maxLifetimeMs <= rules.graceMs &&
      'maxLifetime is no longer than terminationGracePeriod, so every node is due as soon as it joins',
  ];
  return ['Ready', true, 'Valid', notes.filter(Boolean).join('; ')];
}

function findings(situation: Situation, overdue: readonly string[], leftAlone: string | undefined): Finding[] {
  const { trip } = situation;
  return [
    readiness(situation),
    trip ? ['Breaker', true, trip.reason, trip.message] : ['Breaker', false, 'Closed', ''],
    overdue.length > 0
      ? ['Overdue', true, 'MaxLifetime', `not sure to be gone by maxLifetime: ${someOf(overdue)}`]
      : ['Overdue', false, 'OnTime', ''],
    leftAlone ? ['NodesLeftAlone', true, 'Conflict', leftAlone] : ['NodesLeftAlone', false, 'AllManaged', ''],
  ];
}

function summary({ brake, trip }: Situation, waiting: readonly Held[], inFlight: number): string {
  const [first] = waiting;
  if (brake) return brake.cause === 'InvalidPool' ? `the pool is invalid: ${brake.message}` : brake.message;
  if (trip) return `the breaker is open: ${trip.message}`;
  if (first) return `${first.nodeName} is next: ${first.wait.message}`;
  return inFlight > 0 ? `retiring ${counted(inFlight, 'node')}` : 'no node is due';
}

function nextDueAtMs(nodes: readonly NodeStanding[]): number {
  return nodes.reduce((ms, standing) => {
    const next = standing.state === 'NotDue' ? standing.next : undefined;
    return next?.reason === 'Expired' || next?.reason === 'MaxLifetime' ? Math.min(ms, next.dueAtMs) : ms;
  }, Number.POSITIVE_INFINITY);
}

/** The same situation gives the same status, whatever the time, so it is written only when something has changed. */
export function statusOf(
  situation: Situation,
  limits: Limits | undefined,
  nodes: readonly NodeStanding[],
  ledger: Ledger | undefined,
): NodePoolStatus {
  const { input, census, rules, alarm } = situation;
  const observedGeneration = input.pool.generation;
  const waiting = nodes.filter((standing) => standing.state === 'Waiting');
  const kept = nodes.filter((standing) => standing.state === 'Kept');
  const inFlight = census.ownFlights.length + nodes.filter(({ state }) => state === 'Starting').length;
  const overdue = rules ? overdueNodes(input, rules, census, alarm).map(({ name }) => name) : [];
  const leftAlone = census.leftAlone.toSorted((a, b) => (a.node < b.node ? -1 : 1));

  let conditions: Condition[] | undefined = input.pool.status.conditions;
  for (const [type, holds, reason, message] of findings(situation, overdue, leftAlone[0]?.message)) {
    conditions = withCondition(conditions, {
      type,
      status: holds ? 'True' : 'False',
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
      lastTransitionTime: toTime(input.nowMs),
      observedGeneration,
    });
  }
  return {
    observedGeneration,
    conditions,
    message: summary(situation, waiting, inFlight).slice(0, LONGEST_MESSAGE),
    nodes: census.members.length,
    due: waiting.length,
    inFlight,
    overdue: overdue.length,
    allowed: Object.fromEntries(
      BUDGET_REASONS.map((reason) => [reason, limits?.budgets.allowed(reason, limits.settling) ?? 0]),
    ),
    nextDueAt: toTime(nextDueAtMs(nodes)),
    waiting: listed(waiting),
    kept: listed(kept.sort((a, b) => (a.nodeName < b.nodeName ? -1 : 1))),
    leftAlone: capped(leftAlone),
    ledger,
  };
}
