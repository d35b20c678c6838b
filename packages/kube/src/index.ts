export { Cache, type CacheOptions } from './cache.ts';
export {
  type Body,
  type ConnectOptions,
  connect,
  KubeClient,
  type ListOptions,
  type ObjectTarget,
  type Page,
  type PatchType,
  type Selection,
  type WatchEvent,
  type WatchOptions,
} from './client.ts';
export { ApiError, ConfigError, hasStatus, type StatusCause, TransportError, WriteRefusedError } from './errors.ts';
export { type EventInput, EventRecorder, type EventRecorderOptions, type ObjectReference } from './event-recorder.ts';
export { explain } from './explain.ts';
export { Lane } from './lane.ts';
export { LeaderElector, type LeaderElectorOptions, type LeaseTiming } from './leader-elector.ts';
export { pathOf, type Resource, resources, type Target } from './resources.ts';
export type { Clock } from './server-clock.ts';
export { SharedRead } from './shared-read.ts';
export type { Identified } from './store.ts';
export type { CallOptions, Priority, Request, ResponseSample } from './transport.ts';
export { WorkQueue, type WorkQueueOptions, type WorkResult } from './work-queue.ts';
