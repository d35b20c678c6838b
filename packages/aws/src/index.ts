export { createCloud } from './create-cloud.ts';
export type { CallSample } from './service.ts';
