import type { Command } from 'commander';
import { type ConnectionOptions, type OutputFormat, outputOption, withExamples } from '../options.ts';

export interface StatusOptions extends ConnectionOptions {
  readonly watch?: boolean;
  readonly output?: OutputFormat;
}

export function addStatus(program: Command): void {
  const command = program
    .command('status')
    .description('show pools, nodes in flight, what blocks them and when that will be forced')
    .argument('[node]', 'show only this node, in full')
    .option('-w, --watch', 'keep the view current; in a pipe, print it again on each change')
    .addOption(outputOption())
    .action(async (node?: string) => (await import('../status/status.ts')).status(node, command.optsWithGlobals()));
  withExamples(command, 'lastcall status --watch', 'lastcall status ip-10-0-1-5.ec2.internal');
}
