import type { Command } from 'commander';
import { outputOption, withExamples } from '../options.ts';

export function addDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description('check access, pools, instances and PDBs; changes nothing')
    .option('--cluster-name <name>', "the name that you give to run (default: read from the instances' tags)")
    .addOption(outputOption())
    .action(async () => (await import('../doctor/doctor.ts')).doctor(command.optsWithGlobals()));
  withExamples(command, 'lastcall doctor --cluster-name prod', 'lastcall doctor --context staging -n lastcall -o json');
}
