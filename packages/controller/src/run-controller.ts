import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { createCloud } from '@lastcall/aws';
import { connect, EventRecorder, LeaderElector } from '@lastcall/kube';
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { type Context, LEASE_NAME, type Loop, type Settings } from './context.ts';
import { describeError } from './errors.ts';
import { type HttpAddress, serve } from './http-server.ts';
import { LiveCluster } from './live-cluster.ts';
import { startLoops } from './loops.ts';
import { Metrics } from './metrics/metrics.ts';
import { preflight } from './preflight.ts';

/** The share of the shutdown grace period that work under way may use. The rest is for Events and the Lease. */
const WORK_SHARE = 0.6;
const EVENTS_SHARE = 0.2;
/** A call that takes longer than this has hung, and a standby is waiting. The next leader repeats whatever was cut off. */
const LONGEST_WIND_DOWN_MS = 1500;

export interface ControllerOptions extends Omit<Settings, 'self'> {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly version: string;
  readonly httpAddress: HttpAddress;
  readonly logLevel: string;
  readonly shutdownGraceMs: number;
}

function createLogger(level: string): Logger {
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino({ level, base: null, timestamp: stdTimeFunctions.isoTime, formatters }, destination({ sync: true }));
}

/** Runs until `stopSignal` fires, then shuts down in order. Rejects, with nothing touched, when it cannot start. */
export async function runController(options: ControllerOptions, stopSignal: AbortSignal): Promise<void> {
  const log = createLogger(options.logLevel);
  const warn = (what: string) => (error: unknown) => log.warn({ error: describeError(error) }, what);
  const metrics = new Metrics();
  const stopped = stopSignal.aborted ? Promise.resolve() : once(stopSignal, 'abort');
  const client = await connect({
    ...options,
    userAgent: `lastcall/${options.version}`,
    readOnly: options.dryRun,
    concurrency: { urgent: 64 },
    onResponse: (sample) => metrics.observeApi(sample),
  });
  const podName = process.env.POD_NAME ?? process.env.HOSTNAME ?? hostname();
  const identity = `${podName}_${randomUUID()}`;

  let ready = false;
  let loops: Loop | undefined;
  const lead = (): void => {
    if (stopSignal.aborted) return;
    log.info({ identity }, options.dryRun ? 'dry run: nothing will be written' : 'leading');
    loops = startLoops(context);
  };
  const elector =
    options.leaderElect && !options.dryRun
      ? new LeaderElector(client, {
          namespace: client.namespace,
          name: LEASE_NAME,
          identity,
          onStarted: lead,
          onLost: () => {
            log.warn('lost the Lease; standing by');
            loops?.stop().catch(warn('could not stop cleanly'));
            loops = undefined;
          },
          onError: warn('leader election failed'),
        })
      : undefined;
  const context: Context = {
    settings: { ...options, self: { namespace: process.env.POD_NAMESPACE ?? client.namespace, name: podName } },
    client,
    metrics,
    log,
    cluster: new LiveCluster(client, (kind, error) => warn(`the watch of ${kind} failed; resuming`)(error)),
    cloud: createCloud({ clusterName: options.clusterName, onCall: (sample) => metrics.observeCloud(sample) }),
    events: new EventRecorder(client, { component: 'lastcall', instance: podName, onError: warn('dropped an Event') }),
    nowMs: () => client.clock.nowMs(),
    isLeader: () => elector?.isLeader() ?? true,
  };

  const start = async (): Promise<void> => {
    await client.clock.sync();
    await preflight(context);
    await context.cluster.start();
    if (stopSignal.aborted) return;
    client.fence(context.isLeader);
    ready = true;
    log.info({ version: options.version, server: client.server, httpPort: http?.address.port }, 'ready');
    if (elector) elector.start();
    else lead();
  };
  let http: Awaited<ReturnType<typeof serve>> | undefined;
  try {
    http = await serve(options.httpAddress, metrics, () => ready);
    await Promise.race([start(), stopped]);
    await stopped;
    ready = false;
    log.info('shutting down');
    const shareMs = (share: number): number => Math.min(options.shutdownGraceMs * share, LONGEST_WIND_DOWN_MS);
    await Promise.race([loops?.stop(), sleep(shareMs(WORK_SHARE), undefined, { ref: false })]);
    await context.events.flush(shareMs(EVENTS_SHARE) / 2);
  } finally {
    context.cluster.stop();
    await http?.close();
    context.cloud.close();
    await elector?.stop();
    await client.close();
  }
}
