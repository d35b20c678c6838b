export { type Fit, FitCheck, type FitOptions, MAX_MOVING_PODS } from './fit-check.ts';
export type { Move } from './itinerary.ts';
export { type Placement, placementOf, tolerates } from './placement.ts';
export { utilizationOf } from './utilization.ts';
