export * from './assumptions.ts';
export type { PodRequest } from './sim-api.ts';
export type { Termination } from './sim-cloud.ts';
export * from './simulation.ts';
export type { World } from './world.ts';
