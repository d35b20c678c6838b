import { basename } from 'node:path';
import { Command } from 'commander';
import { addCancel } from './commands/cancel.ts';
import { addCrds } from './commands/crds.ts';
import { addDemo } from './commands/demo.ts';
import { addDisrupt } from './commands/disrupt.ts';
import { addDoctor } from './commands/doctor.ts';
import { addHold } from './commands/hold.ts';
import { addImport } from './commands/import.ts';
import { addPause } from './commands/pause.ts';
import { addPlan } from './commands/plan.ts';
import { addRelease } from './commands/release.ts';
import { addResume } from './commands/resume.ts';
import { addRun } from './commands/run.ts';
import { addStatus } from './commands/status.ts';
import { addValidate } from './commands/validate.ts';
import { addWhy } from './commands/why.ts';
import { VERSION } from './version.ts';

/**
 * In the order of the help. A command's file holds only its definition, and imports the work when it runs, so that help
 * loads no SDK.
 */
const COMMANDS: ((program: Command) => void)[] = [
  addRun,
  addCrds,
  addDisrupt,
  addCancel,
  addHold,
  addPause,
  addResume,
  addStatus,
  addWhy,
  addPlan,
  addValidate,
  addImport,
  addDoctor,
  addRelease,
  addDemo,
];

export function createProgram(): Command {
  const asPlugin = basename(process.argv[1] ?? '').startsWith('kubectl-');
  const program = new Command(asPlugin ? 'kubectl lastcall' : 'lastcall')
    .description('Retires Kubernetes nodes on time and without harming their workloads.')
    .version(VERSION)
    .option('--kubeconfig <path>', 'the kubeconfig file (default: as kubectl finds it)')
    .option('--context <name>', 'the kubeconfig context')
    .option('-n, --namespace <name>', "the namespace (default: the context's)")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see the usage and examples.');
  for (const add of COMMANDS) add(program);
  return program;
}
