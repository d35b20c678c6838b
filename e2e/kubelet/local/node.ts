import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Child, hasCondition, type Sandbox, waitFor } from '@lastcall/sandbox';
import { EVIDENCE_ON_NODE, type Target } from '../suite/target.ts';
import { IMAGE, writeImage } from './image.ts';

const NAME = 'real-kubelet';
const ADDRESS = '10.99.0.2';
const BOOT = fileURLToPath(new URL('boot.sh', import.meta.url));

const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  providerID: 'aws:///us-east-1a/i-0123456789abcdef0',
  containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
  enableServer: false,
  healthzPort: 0,
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  makeIPTablesUtilChains: false,
  localStorageCapacityIsolation: false,
  failSwapOn: false,
  // How full the machine is must not decide a test.
  evictionHard: { 'memory.available': '0%' },
  imageGCHighThresholdPercent: 100,
  resolvConf: '',
  oomScoreAdj: 0,
  volumePluginDir: '/var/lib/kubelet/volume-plugins',
  nodeStatusUpdateFrequency: '1s',
};

const NETWORK = {
  cniVersion: '1.0.0',
  name: 'pods',
  plugins: [{ type: 'ptp', ipam: { type: 'host-local', subnet: '10.98.0.0/24' } }],
};

const containerdConfig = (runtime: string, directory: string): string => `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", ${['aufs', 'btrfs', 'devmapper', 'overlayfs', 'zfs']
  // Some of these load a kernel module just to see whether they could work.
  .map((name) => `"io.containerd.snapshotter.v1.${name}"`)
  .join(', ')}]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
containerd.snapshotter = "native"
cni.bin_dir = ${JSON.stringify(join(runtime, 'usr/lib/cni'))}
cni.conf_dir = ${JSON.stringify(join(directory, 'cni'))}
`;

/** Joins a real kubelet and containerd to the sandbox, and returns when their Node is Ready. */
export async function startNode(
  sandbox: Sandbox,
  { kubelet, runtime }: { kubelet: string; runtime: string },
): Promise<{ target: Target; child: Child }> {
  const directory = join(sandbox.directory, 'node');
  const file = (name: string): string => join(directory, name);
  for (const name of ['cni', 'evidence']) await mkdir(file(name), { recursive: true });
  await writeFile(file('cni/pods.conflist'), JSON.stringify(NETWORK));
  await writeFile(file('containerd.toml'), containerdConfig(runtime, directory));
  await writeFile(file('kubelet.json'), JSON.stringify(KUBELET_CONFIG));
  await writeImage(join(runtime, 'bin/busybox'), directory);

  const { kubeconfig } = sandbox;
  const flags = ['--config=kubelet.json', `--kubeconfig=${kubeconfig}`, `--hostname-override=${NAME}`];
  const boot = ['sh', BOOT, kubelet, runtime, ADDRESS, EVIDENCE_ON_NODE, ...flags, `--node-ip=${ADDRESS}`];
  const child = new Child('unshare', ['--pid', '--mount', '--fork', '--kill-child', ...boot], {
    cwd: directory,
    logPath: file('kubelet.log'),
    env: { PATH: process.env.PATH, TMPDIR: process.env.TMPDIR },
  });
  await waitFor('the kubelet to be Ready', async () => {
    child.assertRunning();
    return hasCondition(await sandbox.api.get('Node', NAME), 'Ready');
  }).catch((error) => {
    console.error(child.log());
    throw error;
  });
  const machine = `process:${Number(await readFile(file('init.pid'), 'utf8'))}@${ADDRESS}`;
  return { child, target: { kubeconfig, node: NAME, machine, evidence: file('evidence'), image: IMAGE } };
}
