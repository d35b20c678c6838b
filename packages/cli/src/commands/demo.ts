import type { Command } from 'commander';
import { withExamples } from '../options.ts';

export interface DemoOptions {
  readonly keep?: boolean;
  readonly roll?: boolean;
}

export function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('retire a node on a throwaway local cluster; needs no Docker, AWS or root')
    .option('--roll', 'roll a whole Auto Scaling group to a new image instead')
    .option('--keep', 'leave the cluster up until Ctrl-C, and print how to reach it and its AWS')
    .action(async (options: DemoOptions) =>
      options.roll
        ? (await import('../demo/roll.ts')).roll(options)
        : (await import('../demo/retire-one.ts')).retireOne(options),
    );
  withExamples(command, 'lastcall demo', 'lastcall demo --roll', 'lastcall demo --keep');
}
