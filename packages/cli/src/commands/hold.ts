import type { Command } from 'commander';
import { type ConnectionOptions, type OutputFormat, outputOption, withExamples } from '../options.ts';

export interface HoldOptions extends ConnectionOptions {
  readonly all?: boolean;
  readonly pool?: string[];
  readonly for: string;
  readonly output?: OutputFormat;
}

export function addHold(program: Command): void {
  const command = program
    .command('hold')
    .description('the emergency brake: choose, force and terminate nothing for a while')
    .argument('[nodes...]', 'the names of the nodes')
    .option('--all', 'every pool, and every node in flight')
    .option('--pool <name>', 'this NodePool; may be repeated', (name, names: string[] = []) => [...names, name])
    .requiredOption('--for <duration>', 'how long from now; 0s lifts a hold')
    .addOption(outputOption())
    .action(async (nodes: string[]) => (await import('../brakes/hold.ts')).hold(nodes, command.optsWithGlobals()));
  withExamples(
    command,
    'lastcall hold --all --for 2h',
    'lastcall hold ip-10-0-1-5.ec2.internal --for 30m',
    'lastcall hold --all --for 0s',
  );
}
