export { createCloud } from './create-cloud.ts';
export type { CallSample, CloudOptions } from './service.ts';
