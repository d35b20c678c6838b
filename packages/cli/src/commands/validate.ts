import type { Command } from 'commander';
import { filesOption } from '../manifests/files-option.ts';
import { outputOption, withExamples } from '../options.ts';

export function addValidate(program: Command): void {
  const command = program
    .command('validate')
    .description('check manifests, without a cluster')
    .addOption(filesOption().makeOptionMandatory())
    .addOption(outputOption())
    .action(async () => (await import('../validate/validate.ts')).validate(command.opts()));
  withExamples(
    command,
    'lastcall validate -f pool.yaml',
    'lastcall validate -f clusters/production/',
    'kustomize build . | lastcall validate -f -',
  );
}
