export * from './assumptions.ts';
export type * from './forecast.ts';
export { forecastNodes, recordInFlight } from './forecast-nodes.ts';
export * from './forecast-pools.ts';
export * from './sim-fleet.ts';
export * from './simulation.ts';
