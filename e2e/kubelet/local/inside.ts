// Runs in the namespaces that run.ts makes. Nothing needs stopping: all ends with them, and all files are in memory.
import { startSandbox } from '@lastcall/sandbox';
import { runScenarios } from '../suite/target.ts';
import { startNode } from './node.ts';

const [kubelet = '', runtime = '', ...args] = process.argv.slice(2);
const sandbox = await startSandbox({ cloud: false, audit: false });
const { target, child } = await startNode(sandbox, { kubelet, runtime });
const code = await runScenarios(target, args);
if (code !== 0) console.error(`The kubelet's log:\n${child.log()}`);
process.exit(code);
