import { GROUP, NODE_DISRUPTIONS, NODE_POOLS } from '@lastcall/api';
import { hasStatus, type KubeClient, pathOf, resources } from '@lastcall/kube';
import { LEASE_NAME } from './context.ts';
import { WATCHED } from './live-cluster.ts';

export interface Permission {
  readonly group: string;
  /** As in an RBAC rule: `pods`, or `pods/eviction`. */
  readonly resource: string;
  readonly verbs: readonly string[];
  /** Needed for this one object only. */
  readonly name?: string;
}

/** All that `run --dry-run` needs. */
export const READ_PERMISSIONS: readonly Permission[] = Object.values(WATCHED).map(({ group, plural }) => ({
  group,
  resource: plural,
  verbs: ['get', 'list', 'watch'],
}));

export const WRITE_PERMISSIONS: readonly Permission[] = [
  { group: '', resource: 'nodes', verbs: ['patch', 'delete'] },
  { group: '', resource: 'pods', verbs: ['patch', 'delete'] },
  { group: '', resource: 'pods/eviction', verbs: ['create'] },
  { group: '', resource: 'events', verbs: ['create'] },
  { group: GROUP, resource: NODE_DISRUPTIONS.plural, verbs: ['create', 'patch', 'delete'] },
  { group: GROUP, resource: `${NODE_DISRUPTIONS.plural}/status`, verbs: ['update'] },
  { group: GROUP, resource: `${NODE_POOLS.plural}/status`, verbs: ['update'] },
];

/** Needed in the controller's own namespace only. */
export const LEASE_PERMISSIONS: readonly Permission[] = [
  { group: resources.leases.group, resource: 'leases', verbs: ['create'] },
  { group: resources.leases.group, resource: 'leases', verbs: ['get', 'watch', 'update'], name: LEASE_NAME },
];

/** Asks the API server which of these the client lacks, and words each like `patch nodes`. */
export async function missingPermissions(
  client: KubeClient,
  permissions: readonly Permission[],
  namespace?: string,
): Promise<string[]> {
  const reviews = permissions.flatMap(({ group, resource: path, verbs, name }) =>
    verbs.map(async (verb) => {
      const [resource, subresource] = path.split('/');
      const review = await client.request<{ status: { allowed: boolean } }>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
        body: { spec: { resourceAttributes: { group, resource, subresource, verb, name, namespace } } },
        // Few connections are quicker here than many handshakes.
        priority: 'background',
      });
      const where = `${group && ` (API group ${group})`}${namespace ? ` in namespace ${namespace}` : ''}`;
      return review.status.allowed ? [] : [`${verb} ${path}${where}`];
    }),
  );
  return (await Promise.all(reviews)).flat();
}

export const MISSING_CRDS =
  "Lastcall's CRDs are not installed in this cluster.\nRun: lastcall crds | kubectl apply -f -";

export async function hasCrds(client: KubeClient): Promise<boolean> {
  try {
    for (const resource of [NODE_POOLS, NODE_DISRUPTIONS]) {
      await client.request({ method: 'GET', path: pathOf(resource), query: { limit: 1 } });
    }
    return true;
  } catch (error) {
    if (hasStatus(error, 404)) return false;
    throw error;
  }
}
