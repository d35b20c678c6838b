import { once } from 'node:events';
import { connect } from '@lastcall/kube';
import { assemble } from './assemble.ts';
import type { Context, Settings } from './context.ts';
import { keepHeapSmall } from './heap.ts';
import { type HttpAddress, type HttpServer, serve } from './http-server.ts';
import { createLogger } from './logger.ts';
import { startLoops } from './loops.ts';
import { Metrics } from './metrics/metrics.ts';
import { preflight } from './preflight.ts';
import { shutDown } from './shut-down.ts';

export interface ControllerOptions extends Omit<Settings, 'self'> {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
  readonly version: string;
  readonly httpAddress: HttpAddress;
  readonly logLevel: string;
  readonly shutdownGraceMs: number;
}

/** Gets as far as a standby goes: able to act, with full caches. */
async function warmUp(context: Context): Promise<void> {
  await context.client.clock.sync();
  await preflight(context);
  await context.cluster.start();
}

/** Runs until `stopSignal` fires, then shuts down in order. Rejects, with nothing touched, when it cannot start. */
export async function runController(options: ControllerOptions, stopSignal: AbortSignal): Promise<void> {
  if (stopSignal.aborted) return;
  keepHeapSmall();
  const stopped = once(stopSignal, 'abort').then(() => undefined);
  const log = createLogger(options.logLevel);
  const metrics = new Metrics(options.version);
  const connecting = connect({
    ...options,
    userAgent: `lastcall/${options.version}`,
    readOnly: options.dryRun,
    concurrency: { urgent: 64 },
    onResponse: (sample) => metrics.observeApi(sample),
  });
  // A credential plugin can take its time.
  const client = await Promise.race([connecting, stopped]);
  if (!client) return;

  const controller = assemble(options, { client, metrics, log });
  const { context, leadership } = controller;
  let warm = false;
  let http: HttpServer | undefined;
  try {
    http = await serve(options.httpAddress, metrics, () => warm && !stopSignal.aborted);
    await Promise.race([warmUp(context), stopped]);
    if (!stopSignal.aborted) {
      warm = true;
      // Not earlier: the preflight's access reviews are POSTs too.
      client.fence(context.isLeader);
      metrics.follow(context);
      log.info({ version: options.version, server: client.server, httpPort: http.address.port }, 'ready');
      leadership.campaign((isLeader) => startLoops({ ...context, isLeader }));
    }
    await stopped;
    log.info('shutting down');
  } finally {
    await shutDown(controller, http, options.shutdownGraceMs);
  }
  log.info('stopped');
}
