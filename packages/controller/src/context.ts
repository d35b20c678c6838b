import type { Cloud, RetireSettings } from '@lastcall/core';
import type { EventRecorder, KubeClient } from '@lastcall/kube';
import type { Logger } from 'pino';
import type { LiveCluster } from './live-cluster.ts';
import type { Metrics } from './metrics/metrics.ts';

export const LEASE_NAME = 'lastcall';

export interface Settings extends RetireSettings {
  readonly leaderElect: boolean;
  /** Write nothing and take no message; log what would be done. */
  readonly dryRun: boolean;
  readonly interruptionQueue?: string;
  readonly lifecycleHook: string;
}

/** What every loop of the controller works with. */
export interface Context {
  readonly settings: Settings;
  readonly client: KubeClient;
  readonly cluster: LiveCluster;
  readonly cloud: Cloud;
  readonly events: EventRecorder;
  readonly metrics: Metrics;
  readonly log: Logger;
  /** The API server's time. */
  nowMs(): number;
  /** Writes to Kubernetes are fenced by the client. Ask this right before each call that changes the cloud. */
  isLeader(): boolean;
}

/** Work that runs while this process leads. A new one is started for each term. */
export interface Loop {
  /** Takes no new work, and resolves once the writes under way have finished. */
  stop(): Promise<void>;
}
