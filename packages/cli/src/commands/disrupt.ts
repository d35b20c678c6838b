import type { Command } from 'commander';
import { type ConnectionOptions, type OutputFormat, outputOption, withExamples } from '../options.ts';

export interface DisruptOptions extends ConnectionOptions {
  readonly selector?: string;
  readonly gracePeriod?: string;
  readonly paced?: boolean;
  readonly shrink?: boolean;
  readonly wait?: boolean;
  readonly output?: OutputFormat;
}

export function addDisrupt(program: Command): void {
  const command = program
    .command('disrupt')
    .description('drain nodes and terminate their instances')
    .argument('[nodes...]', 'the names of the nodes')
    .option('-l, --selector <selector>', 'the managed nodes that have these labels')
    .option('--grace-period <duration>', "the time from the cordon to the deadline (default: the pool's)")
    .option('--paced', "start each node only as the pool's budgets and pacing allow")
    .option('--shrink', "make each node's Auto Scaling group one smaller, so that nothing replaces the node")
    .option('--wait', 'show progress until the end, and fail unless every node is retired')
    .addOption(outputOption())
    .action(async (nodes: string[]) =>
      (await import('../disrupt/disrupt.ts')).disrupt(nodes, command.optsWithGlobals()),
    );
  withExamples(
    command,
    'lastcall disrupt ip-10-0-1-5.ec2.internal --grace-period 10m --wait',
    'lastcall disrupt -l topology.kubernetes.io/zone=us-east-1a --paced',
  );
}
