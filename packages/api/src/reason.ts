/** From the weakest claim on a node to the strongest: when two disruptions fold, the later reason here is shown. */
export const REASONS = [
  'Empty',
  'Underutilized',
  'Expired',
  'Drifted',
  'MaxLifetime',
  'Manual',
  'Unhealthy',
  'Deleted',
  'Interrupted',
] as const;
export type Reason = (typeof REASONS)[number];

export const VOLUNTARY_REASONS = ['Empty', 'Underutilized', 'Expired', 'Drifted'] as const satisfies Reason[];
export type VoluntaryReason = (typeof VOLUNTARY_REASONS)[number];

export function isVoluntary(reason: Reason): reason is VoluntaryReason {
  return (VOLUNTARY_REASONS as readonly Reason[]).includes(reason);
}

/** Consolidation saves money and nothing else, so it takes no deadline from the pool and shrinks the group. */
export function isConsolidation(reason: Reason): boolean {
  return reason === 'Empty' || reason === 'Underutilized';
}

export function strongerReason(a: Reason, b: Reason): Reason {
  return REASONS.indexOf(b) > REASONS.indexOf(a) ? b : a;
}
