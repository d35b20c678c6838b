import { type HttpAddress, runController } from '@lastcall/controller';
import type { RunOptions } from '../commands/run.ts';
import { durationFlagMs } from '../flag-values.ts';
import { UserError } from '../user-error.ts';
import { VERSION } from '../version.ts';

function parseHttpAddress(text: string): HttpAddress {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new UserError(
      `--http-address: ${JSON.stringify(text)} is not HOST:PORT; write it like :8080 or 127.0.0.1:8080`,
    );
  }
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

export async function run(options: RunOptions): Promise<void> {
  if (options.clusterName.trim() === '') throw new UserError("--cluster-name is empty; give the cluster's name");
  const shutdownGraceMs = durationFlagMs('--shutdown-grace-period', options.shutdownGracePeriod);
  const stopping = new AbortController();
  const stop = (): void => {
    stopping.abort();
    // All state is in the API, so cutting a slow shutdown short loses nothing.
    setTimeout(() => process.exit(0), Math.min(shutdownGraceMs, 2 ** 31 - 1)).unref();
  };
  process.once('SIGTERM', stop).once('SIGINT', stop);
  await runController(
    {
      ...options,
      version: VERSION,
      httpAddress: parseHttpAddress(options.httpAddress),
      leaderElect: options.leaderElect === 'true',
      dryRun: options.dryRun ?? false,
      orphanGraceMs: durationFlagMs('--orphan-grace-period', options.orphanGracePeriod),
      shutdownGraceMs,
    },
    stopping.signal,
  );
}
