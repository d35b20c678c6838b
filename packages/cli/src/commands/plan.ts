import type { Command } from 'commander';
import { filesOption } from '../manifests/files-option.ts';
import { type ConnectionOptions, type OutputFormat, outputOption, withExamples } from '../options.ts';

export interface PlanOptions extends ConnectionOptions {
  readonly filename?: readonly string[];
  readonly live?: boolean;
  readonly at?: string;
  readonly gracePeriod?: string;
  readonly readyAfter: string;
  readonly stopAfter?: string;
  readonly for: string;
  readonly output?: OutputFormat | 'mermaid';
}

export function addPlan(program: Command): void {
  const command = program
    .command('plan')
    .description('forecast the drain of nodes, or with none named, what the pools will start; changes nothing')
    .argument('[nodes...]', 'the names of the nodes, as if they were disrupted together')
    .addOption(filesOption())
    .option('--live', 'lay the files over the live cluster (default: with -f, read no cluster)')
    .option('--at <time>', 'when the forecast begins: an RFC 3339 time, or a duration from now (default: now)')
    .option('--grace-period <duration>', "the time from the cordon to the deadline (default: the pool's)")
    .option('--ready-after <duration>', 'how long a replacement pod takes to become Ready, or Never', '30s')
    .option('--stop-after <duration>', 'how long a pod takes to exit (default: its whole grace period)')
    .option('--for <duration>', 'with no node named, how far to look ahead', '30d')
    .addOption(outputOption('mermaid'))
    .action(async (nodes: string[]) => (await import('../plan/plan.ts')).plan(nodes, command.optsWithGlobals()));
  withExamples(
    command,
    'lastcall plan ip-10-0-1-5.ec2.internal --grace-period 10m',
    'lastcall plan ip-10-0-1-5.ec2.internal -f dump.yaml -o mermaid',
    'lastcall plan --live -f edited-pool.yaml --for 7d',
  );
}
