import {
  ANNOTATIONS,
  DEFAULT_REASON,
  isFinal,
  LABELS,
  type NodeDisruption,
  type NodeDisruptionSpec,
  type NodeDisruptionStatus,
  type Reason,
  toMs,
} from '@lastcall/api';
import { createdAtMsOf, type Identity, identityOf } from './object.ts';

export interface Disruption extends Identity {
  readonly generation: number;
  readonly createdAtMs: number;
  readonly deleted: boolean;
  readonly finalizers: readonly string[];
  /** The UID of the pool that chose the node; absent when a user or the cloud asked. */
  readonly chosenBy: string | undefined;
  readonly admittedAtMs: number | undefined;
  readonly spec: NodeDisruptionSpec & { readonly reason: Reason };
  readonly status: NodeDisruptionStatus;
}

export function projectDisruption({ metadata, spec, status }: NodeDisruption): Disruption {
  return {
    ...identityOf(metadata),
    generation: metadata.generation ?? 1,
    createdAtMs: createdAtMsOf(metadata),
    deleted: metadata.deletionTimestamp !== undefined,
    finalizers: metadata.finalizers ?? [],
    chosenBy: metadata.labels?.[LABELS.chosenBy],
    admittedAtMs: toMs(metadata.annotations?.[ANNOTATIONS.admittedAt]),
    spec: { ...spec, reason: spec.reason ?? DEFAULT_REASON },
    status: status ?? {},
  };
}

export function isActive(record: Disruption): boolean {
  return !isFinal(record.status.phase);
}

/** A paced record that budgets and pacing have not let through yet. */
export function awaitsAdmission(record: Disruption): boolean {
  const { phase = 'Pending' } = record.status;
  return phase === 'Pending' && record.spec.paced === true && record.admittedAtMs === undefined;
}

/** The record that does the work for its node, as opposed to one that waits or mirrors. */
export function isLeading(record: Disruption): boolean {
  const { phase = 'Pending' } = record.status;
  return !isFinal(phase) && phase !== 'Pending' && phase !== 'Folded';
}
