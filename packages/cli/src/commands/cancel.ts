import type { Command } from 'commander';
import { outputOption, withExamples } from '../options.ts';

export function addCancel(program: Command): void {
  const command = program
    .command('cancel')
    .description('stop the disruption of nodes, and undo the cordon')
    .argument('<nodes...>', 'the names of the nodes')
    .addOption(outputOption())
    .action(async (nodes: string[]) => (await import('../disrupt/cancel.ts')).cancel(nodes, command.optsWithGlobals()));
  withExamples(command, 'lastcall cancel ip-10-0-1-5.ec2.internal');
}
