import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LEASE_PERMISSIONS, READ_PERMISSIONS } from '@lastcall/controller';
import { ensurePrograms, USERS, waitFor } from '@lastcall/sandbox';
import { parseAllDocuments } from 'yaml';

export const CHART = fileURLToPath(new URL('../../charts/lastcall', import.meta.url));

/** Runs helm on the sandbox, or without one on no cluster at all. A failure is a result, not an error. */
export async function helm(args, sandbox) {
  const programs = await ensurePrograms(['helm']);
  const home = sandbox ? join(sandbox.directory, 'helm') : '/nonexistent';
  const env = { HOME: home, KUBECONFIG: sandbox?.kubeconfig ?? '/dev/null' };
  return new Promise((resolve) => {
    execFile(programs.helm, args, { env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
}

/** The chart's objects for a release `lastcall` in the namespace `default`. Each setting is like `dryRun=true`. */
export async function renderChart(...settings) {
  const flags = ['clusterName=sandbox', ...settings].flatMap((setting) => ['--set', setting]);
  const { code, stdout, stderr } = await helm(['template', 'lastcall', CHART, '--namespace=default', ...flags]);
  if (code !== 0) throw new Error(stderr);
  return parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
}

/** Leaves `user` with exactly the roles that the chart grants, and returns when the API server enforces that. */
export async function useChartRoles(sandbox, { user = USERS.controller, dryRun = false } = {}) {
  const name = `chart-${user}`;
  const subjects = [{ apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: user }];
  for (const object of await renderChart(`dryRun=${dryRun}`, 'crds.install=false')) {
    if (!object.apiVersion.startsWith('rbac.')) continue;
    const binding = object.roleRef && { roleRef: { ...object.roleRef, name }, subjects };
    await sandbox.apply({ ...object, metadata: { ...object.metadata, name }, ...binding });
  }
  if (user === USERS.controller) await sandbox.api.delete('ClusterRoleBinding', 'sandbox-lastcall');

  const may = async ({ group, resource, verbs: [verb] }) => {
    const spec = { user, resourceAttributes: { group, resource, verb, namespace: 'default' } };
    const review = await sandbox.api.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    return review.status.allowed;
  };
  await waitFor(
    "the chart's roles to be in force",
    async () =>
      !(await may({ group: '', resource: 'secrets', verbs: ['get'] })) &&
      (await may(READ_PERMISSIONS[0])) &&
      (dryRun || (await may(LEASE_PERMISSIONS[0]))),
  );
}
