import { isConsolidation, type Ledger, matchesSelector, type Reason, SECOND_MS, TAINTS, toMs } from '@lastcall/api';
import type { InstanceFacts } from '../cloud/index.ts';
import { shrinks } from '../group/shrink.ts';
import {
  awaitsAdmission,
  type Cluster,
  type Disruption,
  isActive,
  isLeading,
  membershipOf,
  type Node,
  whyUnmanaged,
} from '../model/index.ts';
import type { Alarm } from './alarm.ts';
import type { FleetInput } from './input.ts';
import { ITEMS_PER_SLICE, type Work } from './work.ts';

/** How long a start that is in the ledger, but whose record has not been seen, is counted and retried. */
export const START_PATIENCE_MS = 30 * SECOND_MS;

export type Start = NonNullable<Ledger['starting']>[number];

/** A node that Lastcall is retiring, or has just decided to. */
export interface Flight {
  readonly nodeName: string;
  /** Absent once the Node is gone and only the clean-up is left. */
  readonly node: Node | undefined;
  /** The record that does the work; absent until there is one. */
  readonly record: Disruption | undefined;
  readonly reason: Reason;
  readonly shrinks: boolean;
}

/** Who is in the pool, and who is on the way out. */
export interface Census {
  readonly nodes: readonly Node[];
  readonly members: readonly Node[];
  readonly leftAlone: readonly { node: string; message: string }[];
  /** Of every pool, by the node's name. */
  readonly flights: ReadonlyMap<string, Flight>;
  readonly ownFlights: readonly Flight[];
  /** Of every pool, those deleted lately included. */
  readonly finished: readonly Disruption[];
  /** This pool's starts whose record has yet to be created or admitted. */
  readonly unconfirmed: readonly Start[];
  /** The members, less those that only stand in for one that is still here. Percentages are of this. */
  readonly size: number;
}

export function factsOf({ cloud }: Pick<FleetInput, 'cloud'>, node: Node | undefined): InstanceFacts | undefined {
  return node?.instanceId === undefined ? undefined : cloud?.instance(node.instanceId);
}

export function isLeaving({ flights }: Census, node: Node): boolean {
  return flights.has(node.name) || node.taints.some(({ key }) => key === TAINTS.autoscalerDeletion);
}

/** The record of a start, whether it still exists or was deleted lately. */
export function recordOf(cluster: Cluster, finished: readonly Disruption[], start: Start): Disruption | undefined {
  const named = ({ name }: Disruption): boolean => name === start.record;
  return cluster.disruptionsOf(start.node).find(named) ?? finished.find(named);
}

function isUnconfirmed(cluster: Cluster, finished: readonly Disruption[], start: Start, alarm: Alarm): boolean {
  const record = recordOf(cluster, finished, start);
  const node = cluster.node(start.node);
  if ((record && !awaitsAdmission(record)) || !node || node.createdAtMs > toMs(start.at)) return false;
  return alarm.isBefore(toMs(start.at) + START_PATIENCE_MS);
}

/** A replacement that joins before its node has gone must not raise a percentage. */
function sizeOf(members: readonly Node[], ownFlights: readonly Flight[]): number {
  const replaced = ownFlights.flatMap(({ node, record, shrinks }) => (node && record && !shrinks ? [record] : []));
  const sinceMs = replaced.reduce((ms, { createdAtMs }) => Math.min(ms, createdAtMs), Number.POSITIVE_INFINITY);
  const newcomers = members.filter(({ createdAtMs }) => createdAtMs > sinceMs);
  return members.length - Math.min(replaced.length, newcomers.length);
}

export function* takeCensus({ cluster, pool, history }: FleetInput, alarm: Alarm): Work<Census> {
  const pools = [...cluster.pools()].filter(({ name }) => name !== pool.name).concat(pool);
  const nodes = [...cluster.nodes()];
  const members: Node[] = [];
  const leftAlone: { node: string; message: string }[] = [];
  for (const [at, node] of nodes.entries()) {
    if (at % ITEMS_PER_SLICE === 0) yield;
    if (!pool.selector || !matchesSelector(pool.selector, node.labels)) continue;
    const membership = membershipOf({ pools: () => pools }, node);
    if (membership.type === 'Managed') members.push(node);
    else leftAlone.push({ node: node.name, message: whyUnmanaged(node, membership) });
  }

  const flights = new Map<string, Flight>();
  const enter = (nodeName: string, record: Disruption | undefined, reason: Reason, shrinks: boolean): void => {
    if (flights.has(nodeName) && !(record && isLeading(record))) return;
    flights.set(nodeName, { nodeName, node: cluster.node(nodeName), record, reason, shrinks });
  };
  const finished = [...(history?.vanished() ?? [])];
  for (const record of cluster.disruptions()) {
    if (!isActive(record)) finished.push(record);
    else if (!awaitsAdmission(record)) enter(record.spec.nodeName, record, record.spec.reason, shrinks(record));
  }
  for (const node of nodes) if (node.deletedAtMs !== undefined) enter(node.name, undefined, 'Deleted', false);
  const unconfirmed: Start[] = [];
  for (const each of pools) {
    for (const start of each.status.ledger?.starting ?? []) {
      if (!isUnconfirmed(cluster, finished, start, alarm)) continue;
      const record = recordOf(cluster, finished, start);
      enter(start.node, undefined, start.reason, record ? shrinks(record) : isConsolidation(start.reason));
      if (each === pool) unconfirmed.push(start);
    }
  }

  const names = new Set(members.map(({ name }) => name));
  const ownFlights = [...flights.values()].filter(
    ({ nodeName, record }) => names.has(nodeName) || record?.status.pool === pool.name,
  );
  return { nodes, members, leftAlone, flights, ownFlights, finished, unconfirmed, size: sizeOf(members, ownFlights) };
}
