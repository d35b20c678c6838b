// `npm run test:kubelet`: downloads what is needed, then runs inside.ts in namespaces that have no way out.
import { fileURLToPath } from 'node:url';
import { ensurePrograms, SandboxError } from '@lastcall/sandbox';
import { setup as installSandbox } from '../../../scripts/testing/install-sandbox.ts';
import { foreground, main, output } from '../command.ts';
import { withCgroups } from './cgroups.ts';
import { ensureRuntime } from './runtime.ts';

const NAMESPACES = ['--net', '--mount', '--pid', '--uts', '--ipc', '--fork', '--kill-child', '--mount-proc'];
const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

await main(async () => {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) {
    throw new SandboxError(
      'The real-kubelet tier needs root on Linux, to make namespaces and run containers. ' +
        'Run: sudo env "PATH=$PATH" npm run test:kubelet',
    );
  }
  await output('unshare', [...NAMESPACES, '--cgroup', 'true']).catch((error: Error) => {
    throw new SandboxError(`Cannot make namespaces here. A container must be privileged for that. ${error.message}`);
  });
  await installSandbox();
  const { kubelet } = await ensurePrograms(['kubelet'], { onProgress: console.error });
  const runtime = await ensureRuntime();

  const inside = [process.execPath, '--import=tsx', here('inside.ts'), kubelet, runtime, ...process.argv.slice(2)];
  // When unshare dies, with us or by a signal, the kernel kills all that runs inside.
  const isolated = ['--pdeathsig=KILL', 'unshare', ...NAMESPACES];
  return withCgroups((enter) => {
    const confined = [...enter, 'unshare', '--cgroup', 'sh', here('isolate.sh'), runtime];
    return foreground('setpriv', [...isolated, ...confined, ...inside], { stopWith: 'SIGKILL' });
  });
});
