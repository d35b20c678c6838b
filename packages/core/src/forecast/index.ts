export * from './assumptions.ts';
export type * from './forecast.ts';
export { forecastNodes, type NodesOptions, recordInFlight } from './forecast-nodes.ts';
export type { PodRequest } from './sim-api.ts';
export type { Termination } from './sim-cloud.ts';
export * from './simulation.ts';
export type { World } from './world.ts';
