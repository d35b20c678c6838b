export { nodeOfInstance } from './claim.ts';
export * from './lifecycle.ts';
export * from './replacement-marks.ts';
