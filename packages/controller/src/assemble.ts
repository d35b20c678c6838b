import { hostname } from 'node:os';
import { createCloud } from '@lastcall/aws';
import { EventRecorder, type KubeClient } from '@lastcall/kube';
import type { Logger } from 'pino';
import type { Context, Settings } from './context.ts';
import { Leadership } from './leadership.ts';
import { LiveCluster } from './live-cluster.ts';
import { warnOf } from './logger.ts';
import type { Metrics } from './metrics/metrics.ts';

export interface Controller {
  readonly context: Context;
  readonly leadership: Leadership;
}

/** Wires the parts together. None of them is started. */
export function assemble(
  given: Omit<Settings, 'self'>,
  { client, metrics, log }: { client: KubeClient; metrics: Metrics; log: Logger },
): Controller {
  const self = {
    namespace: process.env.POD_NAMESPACE ?? client.namespace,
    name: process.env.POD_NAME ?? process.env.HOSTNAME ?? hostname(),
  };
  const settings = { ...given, self };
  const leadership = new Leadership(client, settings, log);
  const isLeader = (): boolean => leadership.isLeader();
  const context: Context = {
    settings,
    client,
    metrics,
    log,
    cluster: new LiveCluster(client, (kind, error) => warnOf(log, `the watch of ${kind} failed; resuming`)(error)),
    cloud: createCloud({
      clusterName: settings.clusterName,
      onCall: (sample) => metrics.observeCloud(sample),
      mayWrite: () => isLeader() && !settings.dryRun,
    }),
    events: new EventRecorder(client, {
      component: 'lastcall',
      instance: self.name,
      onError: warnOf(log, 'dropped an Event'),
    }),
    nowMs: () => client.clock.nowMs(),
    isLeader,
  };
  return { context, leadership };
}
