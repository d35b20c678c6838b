import {
  type Budget,
  CHOICE_DEFAULTS,
  describeProblem,
  HOUR_MS,
  type NodePoolStatus,
  type Phase,
  type Reason,
  toMs,
  toTime,
} from '@lastcall/api';
import {
  type Cluster,
  type Disruption,
  holdOn,
  isActive,
  isPaused,
  membershipOf,
  type Pool,
  recordInFlight,
} from '@lastcall/core';
import { type Flight, flightOf } from './flight.ts';
import type { Invocation } from './invocation.ts';
import { type Standing, standingOf } from './standing.ts';

const RECENT_MS = HOUR_MS;

export interface PoolSummary extends Pick<NodePoolStatus, 'allowed' | 'nextDueAt' | 'leftAlone'> {
  readonly name: string;
  readonly nodes: number;
  readonly due: number;
  readonly inFlight: number;
  readonly budgets: readonly Budget[];
  /** What stops the pool, or is wrong with it. */
  readonly alerts: readonly string[];
  readonly waiting: NonNullable<NodePoolStatus['waiting']>;
}

export interface Finished {
  readonly node: string;
  readonly disruption: string;
  readonly reason: Reason;
  readonly phase?: Phase;
  readonly finishedAt?: string;
  readonly message?: string;
}

/** What `status` shows. For one node it has `node`, and all of that node's history. */
export interface Overview {
  readonly node?: Standing;
  readonly inFlight: readonly Flight[];
  readonly pools: readonly PoolSummary[];
  readonly finished: readonly Finished[];
}

function alertsOf(pool: Pool, nowMs: number): string[] {
  const hold = holdOn([pool], nowMs);
  const raised = (pool.status.conditions ?? []).filter(
    ({ type, status }) => status === 'True' && (type === 'Breaker' || type === 'Overdue'),
  );
  return [
    !pool.spec && `invalid, so it starts nothing: ${pool.problems.map(describeProblem).join('; ')}`,
    hold && `held ${Number.isFinite(hold.untilMs) ? `until ${toTime(hold.untilMs)}` : 'without end'}`,
    isPaused(pool) && 'paused',
    ...raised.map(({ type, message }) => (type === 'Breaker' ? `the breaker is open: ${message}` : message)),
    pool.status.observedGeneration !== pool.generation && 'no controller has seen this version of the pool yet',
  ].filter((alert) => typeof alert === 'string');
}

function summariesOf(
  cluster: Cluster,
  pools: readonly Pool[],
  flights: readonly Flight[],
  nowMs: number,
): PoolSummary[] {
  const memberships = [...cluster.nodes()].map((node) => membershipOf(cluster, node));
  return pools.map((pool) => ({
    name: pool.name,
    nodes: memberships.filter((membership) => membership.type === 'Managed' && membership.pool === pool).length,
    due: pool.status.due ?? 0,
    inFlight: flights.filter((flight) => flight.pool === pool.name).length,
    budgets: pool.spec ? (pool.spec.disruption?.budgets ?? CHOICE_DEFAULTS.budgets) : [],
    allowed: pool.status.allowed,
    nextDueAt: pool.status.nextDueAt,
    alerts: alertsOf(pool, nowMs),
    waiting: pool.status.waiting ?? [],
    leftAlone: pool.status.leftAlone,
  }));
}

/** The latest first. */
function finishedOf(records: readonly Disruption[], sinceMs: number): Finished[] {
  const endMs = ({ status }: Disruption): number => toMs(status.finishedAt) ?? 0;
  return records
    .filter((record) => !isActive(record) && !record.status.foldedInto && endMs(record) >= sinceMs)
    .sort((a, b) => endMs(b) - endMs(a))
    .map(({ name, spec, status: { reason = spec.reason, phase, finishedAt, message } }) => ({
      node: spec.nodeName,
      disruption: name,
      reason,
      phase,
      finishedAt,
      message,
    }));
}

/** The flight that will force something soonest comes first. */
function flightsOf(cluster: Cluster, nowMs: number, say: Invocation): Flight[] {
  const urgencyMs = ({ blockers, deadline }: Flight): number =>
    toMs(blockers.find(({ kind, forceAt }) => kind === 'Pod' && forceAt)?.forceAt ?? deadline) ?? Number.MAX_VALUE;
  const nodeNames = new Set([...cluster.disruptions()].filter(isActive).map(({ spec }) => spec.nodeName));
  return [...nodeNames]
    .sort()
    .flatMap((name) => recordInFlight(cluster, name) ?? [])
    .map((record) => flightOf(cluster, record, nowMs, say))
    .sort((a, b) => urgencyMs(a) - urgencyMs(b));
}

export function overviewOf(cluster: Cluster, nodeName: string | undefined, nowMs: number, say: Invocation): Overview {
  const flights = flightsOf(cluster, nowMs, say);
  if (nodeName === undefined) {
    const pools = [...cluster.pools()].sort((a, b) => (a.name < b.name ? -1 : 1));
    const finished = finishedOf([...cluster.disruptions()], nowMs - RECENT_MS);
    return { inFlight: flights, pools: summariesOf(cluster, pools, flights, nowMs), finished };
  }
  const node = cluster.node(nodeName);
  const standing = node && standingOf(cluster, node, nowMs);
  const pool = cluster.pool(standing?.pool ?? '');
  return {
    node: standing ?? { node: nodeName, state: 'Gone', message: 'no longer exists' },
    inFlight: flights.filter((flight) => flight.node === nodeName),
    pools: summariesOf(cluster, pool ? [pool] : [], flights, nowMs).map((summary) => ({ ...summary, waiting: [] })),
    finished: finishedOf(cluster.disruptionsOf(nodeName), 0),
  };
}
