import {
  ANNOTATIONS,
  API_VERSION,
  FINALIZER,
  LABELS,
  NODE_DISRUPTIONS,
  type NodeDisruption,
  type Reason,
  TAINTS,
  toTime,
} from '@lastcall/api';
import type { Disruption, Node, Pool } from '../model/index.ts';
import type { MergePatch } from '../retire/effects.ts';
import { recordName } from '../retire/guard.ts';
import type { Start } from './census.ts';
import { type Ground, reasonOf } from './grounds.ts';

export type StartEffect = { readonly node: Node; readonly reason: Reason; readonly why: string } & (
  | { readonly type: 'Create'; readonly manifest: NodeDisruption }
  /** Lets a paced record start, by this merge patch. */
  | { readonly type: 'Admit'; readonly record: Disruption; readonly patch: MergePatch }
);

export interface TaintEffect {
  readonly type: 'Taint';
  readonly node: Node;
  /** Whether the node should carry the due taint. */
  readonly due: boolean;
}

export type FleetEffect = StartEffect | TaintEffect;

/** The name is fixed here, so that creating the record again after a lost reply cannot make a second. */
export function startOf(ground: Ground, nowMs: number): Start {
  const reason = reasonOf(ground);
  const suffix = `${reason.toLowerCase()}-${Math.floor(nowMs).toString(36)}`;
  return {
    node: ground.node.name,
    record: ground.record?.name ?? recordName(ground.node.name, suffix),
    reason,
    at: toTime(nowMs),
    notAfter: toTime(ground.notAfterMs),
  };
}

export function startEffect(pool: Pool, node: Node, start: Start, why: string, paced?: Disruption): StartEffect {
  const { reason, at, notAfter } = start;
  if (paced) {
    const patch = { metadata: { uid: paced.uid, annotations: { [ANNOTATIONS.admittedAt]: at } } };
    return { type: 'Admit', node, reason, why, record: paced, patch };
  }
  const manifest = {
    apiVersion: API_VERSION,
    kind: NODE_DISRUPTIONS.kind,
    metadata: { name: start.record, labels: { [LABELS.chosenBy]: pool.uid }, finalizers: [FINALIZER] },
    spec: { nodeName: node.name, reason, notAfter },
  };
  return { type: 'Create', node, reason, why, manifest };
}

export function hasDueTaint(node: Node): boolean {
  return node.taints.some(({ key }) => key === TAINTS.due);
}

/** The node's taints with the due taint added or taken away. */
export function taintsWhenDue(node: Node, due: boolean): Node['taints'] {
  const others = node.taints.filter(({ key }) => key !== TAINTS.due);
  return due ? [...others, { key: TAINTS.due, effect: 'PreferNoSchedule' }] : others;
}
