import { type Command, Option } from 'commander';
import { type ConnectionOptions, withExamples } from '../options.ts';

export interface RunOptions extends ConnectionOptions {
  readonly clusterName: string;
  readonly httpAddress: string;
  readonly leaderElect: 'true' | 'false';
  readonly interruptionQueue?: string;
  readonly lifecycleHook: string;
  readonly orphanGracePeriod: string;
  readonly shutdownGracePeriod: string;
  readonly logLevel: string;
  readonly dryRun?: boolean;
}

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .description('run the controller')
    .requiredOption('--cluster-name <name>', "the cluster's name, as in the tags of its instances")
    .option('--http-address <host:port>', 'where to serve /healthz, /readyz and /metrics', ':8080')
    .addOption(
      new Option('--leader-elect [true|false]', 'act only while holding the Lease "lastcall"')
        .choices(['true', 'false'])
        .default('true')
        .preset('true'),
    )
    .option('--interruption-queue <name-or-url>', 'the SQS queue of spot, maintenance and lifecycle notices')
    .option('--lifecycle-hook <name>', 'the Auto Scaling lifecycle hook that is ours to complete', 'lastcall')
    .option('--orphan-grace-period <duration>', 'how long the cloud must not find an instance for it to be gone', '5m')
    .option('--shutdown-grace-period <duration>', 'how long shutting down may take', '20s')
    .addOption(new Option('--log-level <level>').choices(['debug', 'info', 'warn', 'error']).default('info'))
    .option('--dry-run', 'write nothing and take no message; log what would be done')
    .action(async () => (await import('../run/run.ts')).run(command.optsWithGlobals()));
  withExamples(command, 'lastcall run --cluster-name prod', 'lastcall run --cluster-name prod --dry-run');
}
