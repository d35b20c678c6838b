import { fileURLToPath } from 'node:url';
import { daemonSet, deployment, pdb } from '@lastcall/sandbox';
import { expect, it } from 'vitest';
import { lastcall } from '../support/lastcall.ts';
import { useWorld } from '../support/world.ts';

const world = useWorld({ sandbox: { cloud: false }, controller: false });
const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url));

const kubectl = (args, stdin?) => world.sandbox.kubectl(args.split(' '), stdin);
const run = (args, stdin?) => lastcall(world.sandbox, args, { stdin, kubeconfig: '/dev/null' });

it('has examples that validate and the API server both accept', async () => {
  const applied = await world.sandbox.kubectl(['apply', '--validate=strict', '-f', EXAMPLES]);
  expect([applied.code, applied.stderr]).toEqual([0, '']);
  const { code, stdout, stderr } = await run(['validate', '-f', EXAMPLES]);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toContain(`Checked ${applied.stdout.trim().split('\n').length} NodePools`);
});

it('accepts what kubectl exports, in every form', async () => {
  const { sandbox } = world;
  await sandbox.addNode();
  await sandbox.apply(
    deployment('web', { requests: { cpu: '1' } }),
    daemonSet('logs'),
    pdb('web', { minAvailable: 1 }),
  );
  await sandbox.readyPods('app in (web,logs)', 2);
  const get = 'get all,nodes,pdb,nodepools,namespaces,leases,clusterroles -A';
  const dumps = await Promise.all([kubectl(`${get} -o yaml --show-managed-fields`), kubectl(`${get} -o json`)]);
  for (const { stdout } of dumps) {
    expect(JSON.parse((await run(['validate', '-f', '-', '-o', 'json'], stdout)).stdout)).toMatchObject({
      errors: [],
      checked: { Node: 1, Pod: 2, Deployment: 1, PodDisruptionBudget: 1 },
    });
  }
  const typed = await kubectl('get --raw /api/v1/pods');
  expect((await run(['validate', '-f', '-'], typed.stdout)).stdout).toContain('Checked 2 Pods');
});

it('reports every mistake with file, line and field, made harmless for the terminal', async () => {
  const stdin = 'apiVersion: v1\nkind: Pod\nmetadata: {name: a, "\\e[2Jx": 1}\nspec:\n  hostNetwork: 1\n';
  const { code, stdout, stderr } = await run(['validate', '-f', '-'], stdin);
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr.split('\n')).toEqual([
    expect.stringContaining('error: <stdin>:3: metadata.\\u001b[2Jx: unknown field'),
    'error: <stdin>:5: spec.hostNetwork: must be true or false, not 1',
    '',
  ]);
  expect(await run(['validate', '-f', '-'], '')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no objects'),
  });
});

const karpenter = (name) => `apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: ${name}}
spec:
  limits: {cpu: 100}
  disruption:
    budgets: [{nodes: "0", schedule: "@daily", duration: 8h0m0s, reasons: [Drifted]}]
`;

it("imports Karpenter's pool as one that the API server accepts, with the notes apart", async () => {
  const stdin = `${karpenter('one')}---\n${karpenter('two')}`;
  const { code, stdout, stderr } = await run(['import', '-f', '-', '-l', 'spot=yes,size=010', '--pool', 'two'], stdin);
  expect(code).toBe(0);
  expect(stderr).toContain('<stdin>:13: spec.limits: has no counterpart');
  const stored = JSON.parse((await kubectl('create --validate=strict -o json -f -', stdout)).stdout);
  expect(stored).toMatchObject({
    metadata: { name: 'two' },
    spec: { nodeSelector: { matchLabels: { spot: 'yes', size: '010' } }, disruption: { expireAfter: '720h' } },
  });
  expect((await run(['import', '-f', '-', '-l', 'a=b'], stdin)).stderr).toContain('the same nodeSelector');
});

it.concurrent.each([
  ['an empty selector', '', karpenter('a'), 'must not be empty'],
  ["Karpenter's own nodes", 'karpenter.sh/nodepool=a', karpenter('a'), 'leaves nodes with the label'],
  [
    'a Provisioner',
    'a=b',
    'apiVersion: karpenter.sh/v1alpha5\nkind: Provisioner',
    '<stdin>:2: kind: only a NodePool of',
  ],
  ['a file with no pool', 'a=b', 'apiVersion: v1\nkind: Service', 'no Karpenter NodePool'],
])('refuses to import with %s', async (_, selector, stdin, message) => {
  const result = await run(['import', '-f', '-', '-l', selector], stdin);
  expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
});
