import type { HttpAddress } from '@lastcall/controller';
import type { RunOptions } from '../commands/run.ts';
import { durationFlagMs } from '../flag-values.ts';
import { UserError } from '../user-error.ts';
import { VERSION } from '../version.ts';
import { stopSignal } from './stop-signal.ts';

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
  const signal = stopSignal(shutdownGraceMs);
  // Loaded only now, so that a signal during the load finds its handler.
  const { runController } = await import('@lastcall/controller');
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
    signal,
  );
  // A credential plugin or provider that hangs cannot be cancelled, and would keep the process alive.
  process.exit(0);
}
