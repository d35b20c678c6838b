import { ANNOTATIONS, formatDuration, HOUR_MS, MINUTE_MS, parseTime, type Reason, toTime } from '@lastcall/api';
import { awaitsAdmission, type Disruption, isWorkload, type Node, type NodeCondition } from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import { factsOf } from './census.ts';
import type { FleetInput } from './input.ts';
import { expiresAtMs } from './lifetime.ts';
import type { Repair, Rules } from './rules.ts';

/** In the order in which they are given their turn. `Maintenance` is the last moment before the cloud's own. */
export const KINDS = [
  'Maintenance',
  'Unhealthy',
  'MaxLifetime',
  'Paced',
  'Empty',
  'Drifted',
  'Expired',
  'Underutilized',
] as const;
export type Kind = (typeof KINDS)[number];

/** One ground for retiring one node, from a certain time on. */
export interface Ground {
  readonly kind: Kind;
  readonly node: Node;
  readonly dueAtMs: number;
  readonly why: string;
  /** A deadline that the cloud imposes. */
  readonly notAfterMs?: number;
  /** For `Paced`: the record that waits. */
  readonly record?: Disruption;
}

/** The drain before scheduled maintenance, in a pool with no grace period. */
const MAINTENANCE_LEAD_MS = HOUR_MS;

export function reasonOf({ kind }: Ground): Reason {
  return kind === 'Maintenance' ? 'Interrupted' : kind === 'Paced' ? 'Manual' : kind;
}

/** The node's conditions that a repair rule names, however briefly they have held. */
export function symptomsOf(node: Node, repairs: readonly Repair[]): (NodeCondition & { afterMs: number })[] {
  return repairs.flatMap(({ type, statuses, afterMs }) =>
    node.conditions
      .filter((condition) => condition.type === type && statuses.includes(condition.status))
      .map((condition) => ({ ...condition, afterMs })),
  );
}

function cloudGrounds(input: FleetInput, rules: Rules, node: Node, alarm: Alarm): Ground[] {
  const grounds: Ground[] = [];
  const maintenanceAt = node.annotations[ANNOTATIONS.maintenanceAt];
  const maintenanceAtMs = maintenanceAt === undefined ? undefined : parseTime(maintenanceAt);
  if (maintenanceAtMs !== undefined) {
    const why = `the cloud has scheduled maintenance for ${toTime(maintenanceAtMs)}`;
    // Once the time has passed it is no deadline: it would force every pod at once.
    const notAfterMs = alarm.isBefore(maintenanceAtMs) ? maintenanceAtMs : undefined;
    grounds.push({ kind: 'Drifted', node, dueAtMs: 0, why, notAfterMs });
    if (notAfterMs !== undefined) {
      const drainMs = Number.isFinite(rules.graceMs) ? rules.graceMs : MAINTENANCE_LEAD_MS;
      grounds.push({ kind: 'Maintenance', node, dueAtMs: notAfterMs - drainMs - MINUTE_MS, why, notAfterMs });
    }
    return grounds;
  }
  const drift = rules.drift ? factsOf(input, node)?.drift : undefined;
  const rebalance = rules.rebalance && ANNOTATIONS.rebalanceRecommendedAt in node.annotations;
  const why = drift ?? (rebalance ? 'the cloud recommends moving off this spot instance' : undefined);
  return why === undefined ? [] : [{ kind: 'Drifted', node, dueAtMs: 0, why }];
}

function consolidationGround({ cluster, history }: FleetInput, rules: Rules, node: Node): Ground[] {
  if (rules.consolidateAfterMs === Number.POSITIVE_INFINITY || !node.ready) return [];
  const pods = cluster.podsOn(node.name).filter(isWorkload);
  if (pods.length > 0 && !rules.removesUnderutilized) return [];
  const changedAtMs = pods.reduce(
    (ms, { createdAtMs }) => Math.max(ms, createdAtMs),
    Math.max(
      node.createdAtMs,
      node.conditions.find(({ type }) => type === 'Ready')?.sinceMs ?? 0,
      history?.podsChangedAtMs(node.name) ?? history?.sinceMs ?? 0,
    ),
  );
  const dueAtMs = changedAtMs + rules.consolidateAfterMs;
  if (pods.length === 0) return [{ kind: 'Empty', node, dueAtMs, why: 'it runs no workload pod' }];
  return [{ kind: 'Underutilized', node, dueAtMs, why: 'its pods fit on nodes that stay' }];
}

export function pacedGrounds({ cluster }: FleetInput, node: Node): Ground[] {
  return cluster
    .disruptionsOf(node.name)
    .filter((record) => awaitsAdmission(record) && !record.spec.cancel && !record.deleted)
    .filter((record) => record.createdAtMs >= node.createdAtMs)
    .map((record) => ({ kind: 'Paced', node, dueAtMs: record.createdAtMs, why: 'a user asked', record }));
}

/** Every ground for retiring a node, now or later. `lifetimeStartMs` depends on the rest of the pool. */
export function groundsOf(
  input: FleetInput,
  rules: Rules,
  node: Node,
  lifetimeStartMs: number | undefined,
  alarm: Alarm,
): Ground[] {
  const grounds = [
    ...pacedGrounds(input, node),
    ...cloudGrounds(input, rules, node, alarm),
    ...consolidationGround(input, rules, node),
  ];
  for (const { type, status, sinceMs, afterMs } of symptomsOf(node, rules.repairs)) {
    const why = `its condition ${type} has been ${status} for ${formatDuration(afterMs)}`;
    grounds.push({ kind: 'Unhealthy', node, dueAtMs: sinceMs + afterMs, why });
  }
  if (lifetimeStartMs !== undefined) {
    grounds.push({ kind: 'MaxLifetime', node, dueAtMs: lifetimeStartMs, why: 'it must be gone by its maxLifetime' });
  }
  if (rules.expireAfterMs < Number.POSITIVE_INFINITY) {
    grounds.push({
      kind: 'Expired',
      node,
      dueAtMs: expiresAtMs(input, rules, node),
      why: 'it has reached expireAfter',
    });
  }
  return grounds;
}
