// Holds the built controller in every phase at once, kills it, and writes what it had stored to a new fixture.
import { existsSync, writeFileSync } from 'node:fs';
import { crds } from '@lastcall/api';
import { memoryEc2, startGroups, startSandbox, waitFor } from '@lastcall/sandbox';
import { stringify } from 'yaml';
import { CRITICAL, stage } from '../retire/props.ts';
import { startController } from '../support/lastcall.ts';
import { nodeDisruption, nodePool, scene } from '../support/world.ts';
import { KINDS } from './load.ts';

const [path] = process.argv.slice(2);
if (!path || existsSync(path)) {
  console.error(
    'Name a file that does not exist yet. A fixture is never captured again: clusters still hold its like.',
  );
  process.exit(1);
}

const sandbox = await startSandbox({ cloud: memoryEc2() });
const { api, cloud } = sandbox;
const groups = startGroups(sandbox);
await sandbox.apply(...crds());
const proxy = await sandbox.apiProxy();
const controller = await startController(sandbox, { kubeconfig: proxy.kubeconfig });
const world = { sandbox, scene: (name, options) => scene(sandbox, name, options) };

const hang = (method, path, text = '') =>
  proxy.fault({ method, path, when: (_, body) => body.includes(text), effect: { type: 'hang' } });
const refuse = (s, action) =>
  cloud.fault({
    action,
    instanceId: s.node.instanceId,
    effect: { type: 'error', code: 'UnauthorizedOperation', status: 403 },
  });
const SLOW = { graceSeconds: 120, stopAfterMs: 'never' };
const cancel = async (s) => {
  await s.blocker('PodDisruptionBudget');
  await s.edit({ cancel: true });
};

/** `before` and `after` are on either side of the request to retire the node. */
const HOLDS = {
  Pending: { pool: { budgets: [{ nodes: 0 }] }, spec: { paced: true }, after: (s) => s.blocker('Paced') },
  Verifying: { before: (s) => refuse(s, 'DescribeInstanceAttribute') },
  Cordoning: { before: (s) => hang('PATCH', `/nodes/${s.name}`, 'unschedulable') },
  Detaching: {
    pool: { loadBalancerDrainDelay: '1s' },
    before: async (s) => s.run('db', { spec: await s.volume('data') }),
  },
  StoppingDaemons: {
    before: (s) => Promise.all([s.daemon('logs', SLOW), s.daemon('cni', { spec: { ...CRITICAL, hostNetwork: true } })]),
    after: (s) => s.told('logs'),
  },
  StoppingCriticalDaemons: {
    before: (s) =>
      Promise.all([s.daemon('logs', { tolerateEverything: true }), s.daemon('csi', { ...SLOW, spec: CRITICAL })]),
    after: (s) => waitFor('the daemon to be put back', () => s.lives('logs')[1] && s.life('csi').sigtermMs),
  },
  AwaitingTermination: { pool: { hooks: { preTerminate: ['backup'] } } },
  Terminating: { before: (s) => refuse(s, 'TerminateInstances') },
  CleaningUp: {
    before: (s) => {
      hang('DELETE', `/nodes/${s.name}`);
      return s.run('static', { annotations: { 'kubernetes.io/config.mirror': 'hash' } });
    },
  },
  Releasing: {
    node: { protected: true },
    before: (s) => hang('PATCH', `/nodes/${s.name}`, '"finalizers":[]'),
    ask: (s) => api.delete('Node', s.name).then(s.deletionRecord),
  },
  Undoing: {
    before: (s) => {
      hang('PATCH', `/nodes/${s.name}`, '"unschedulable":null');
      return s.blocked('db');
    },
    after: cancel,
  },
  Succeeded: {},
  Cancelled: { before: (s) => s.blocked('db'), after: cancel },
  Failed: { node: { protected: true } },
};

// With the pool's 20 minutes, the blocked pod's last call is 8 s after the cordon, and so soon after the capture.
const DRAINING = {
  before: (s) => Promise.all([s.blocked('db', { graceSeconds: 1192 }), s.run('slow', SLOW)]),
  after: async (s) => {
    await s.disrupt({}, 'folded');
    await Promise.all([s.phase('Folded', 'folded'), s.blocker('PodDisruptionBudget'), s.blocker('Terminating')]);
  },
};

async function hold([phase, { pool, node, spec, before, ask, after }]) {
  const name = phase.replace(/(?<=.)[A-Z]/g, '-$&').toLowerCase();
  const s = await stage(world, name, { pool: { terminationGracePeriod: '20m', ...pool }, node });
  await Promise.all([s.run('web'), s.managed(), before?.(s)]);
  const recordName = ask ? await ask(s) : (await s.disrupt(spec)).metadata.name;
  await after?.(s);
  await s.phase(phase, recordName);
  return { id: s.node.instanceId, privateIp: s.node.privateIp, protected: node?.protected };
}

async function holdReplacing() {
  const name = 'replacing';
  await sandbox.apply(nodePool(name, { terminationGracePeriod: '20m' }));
  const group = await groups.createGroup({ name, desired: 1, node: { labels: { pool: name } } });
  group.joining = false;
  await api.create(nodeDisruption(name, { nodeName: `${name}-1`, reason: 'Expired' }));
  await waitFor('a claim', async () => (await api.get('NodeDisruption', name)).status.replacement.instanceID);
  const launched = group.launched.map(({ id, privateIp }) => ({ id, privateIp, detached: !group.members.has(id) }));
  return { name, desired: group.desired, launched };
}

/** Leaves out what the API server and the kubelets make anew. */
function portable(kind, { apiVersion, metadata, spec, status }) {
  const { managedFields: _fields, resourceVersion: _version, ...kept } = metadata;
  const isToken = ({ name }) => name.startsWith('kube-api-access-');
  if (kind === 'Pod') {
    spec.volumes = spec.volumes?.filter((volume) => !isToken(volume));
    for (const container of spec.containers) container.volumeMounts = undefined;
  }
  return {
    apiVersion: apiVersion ?? KINDS[kind],
    kind,
    metadata: kept,
    spec,
    status: kind === 'Pod' ? undefined : status,
  };
}

try {
  const [group, ...instances] = await Promise.all([holdReplacing(), ...Object.entries(HOLDS).map(hold)]);
  instances.push(await hold(['Draining', DRAINING]));
  await controller.kill();
  const capturedAt = new Date().toISOString();
  const lists = await Promise.all(
    Object.keys(KINDS).map(async (kind) => (await api.list(kind)).map((object) => portable(kind, object))),
  );
  const fixture = {
    capturedAt,
    instances: instances.map((each) => ({ ...each, terminated: cloud.shutdowns.has(each.id) || undefined })),
    groups: [group],
    objects: lists.flat(),
  };
  writeFileSync(path, `# Written by capture.ts. Do not edit.\n${stringify(fixture, { lineWidth: 0 })}`);
} finally {
  await controller.kill();
  await sandbox.stop();
}
