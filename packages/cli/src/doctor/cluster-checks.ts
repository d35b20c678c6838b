import { describeProblem } from '@lastcall/api';
import { LEASE_PERMISSIONS, missingPermissions, READ_PERMISSIONS, WRITE_PERMISSIONS } from '@lastcall/controller';
import {
  type Cluster,
  type MemoryCluster,
  membershipOf,
  type Pdb,
  pdbsOf,
  qualifiedName,
  whyUnmanaged,
} from '@lastcall/core';
import type { KubeClient } from '@lastcall/kube';
import { count } from '../terminal/count.ts';
import type { Check } from './check.ts';

export async function checkPermissions(client: KubeClient): Promise<Check> {
  const details = [
    ...(await missingPermissions(client, [...READ_PERMISSIONS, ...WRITE_PERMISSIONS])),
    ...(await missingPermissions(client, LEASE_PERMISSIONS, client.namespace)),
  ];
  if (details.length === 0) {
    return {
      name: 'kubernetes',
      result: 'ok',
      summary: 'These Kubernetes credentials may do all that the controller does',
    };
  }
  const summary = `These Kubernetes credentials lack ${count(details.length, 'permission')} of the controller`;
  return { name: 'kubernetes', result: 'problem', summary, details };
}

export function checkPools(cluster: MemoryCluster): Check {
  const pools = cluster.pools();
  const details = pools.flatMap(({ name, problems }) => problems.map((each) => `${name}: ${describeProblem(each)}`));
  if (details.length > 0)
    return { name: 'pools', result: 'problem', summary: 'An invalid pool starts nothing', details };
  if (pools.length === 0) return { name: 'pools', result: 'warning', summary: 'There is no NodePool' };
  return { name: 'pools', result: 'ok', summary: `${count(pools.length, 'valid NodePool')}` };
}

export function checkMembership(cluster: MemoryCluster): Check[] {
  const memberships = cluster.nodes().map((node) => ({ node, membership: membershipOf(cluster, node) }));
  const namesOf = (type: string): string[] =>
    memberships.flatMap(({ node, membership }) => (membership.type === type ? node.name : []));
  const contested = memberships.flatMap(({ node, membership }) =>
    membership.type === 'Contested' ? whyUnmanaged(node, membership) : [],
  );
  const [managed, karpenter, loose] = [namesOf('Managed').length, namesOf('Karpenter').length, namesOf('NoPool')];
  const summary = `${count(managed, 'managed node')}${karpenter > 0 ? `; ${karpenter} left to Karpenter` : ''}`;
  const checks: Check[] = [
    { name: 'nodes', result: 'ok', summary },
    {
      name: 'nodes',
      result: 'problem',
      summary: `${count(contested.length, 'node')} in two pools`,
      details: contested,
    },
    { name: 'nodes', result: 'warning', summary: `${count(loose.length, 'node')} in no pool`, details: loose },
  ];
  return checks.filter(({ details }) => details?.length !== 0);
}

/** Why a PDB refuses every eviction even when all of its pods are healthy. Percentages round up, as in Kubernetes. */
export function whyNeverAllows({ selector, minAvailable, maxUnavailable, expectedPods }: Pdb): string | undefined {
  if (!selector) return undefined;
  if (maxUnavailable !== undefined) {
    return Number.parseInt(String(maxUnavailable), 10) === 0 ? `maxUnavailable is ${maxUnavailable}` : undefined;
  }
  if (minAvailable === '100%') return 'minAvailable is 100%';
  if (minAvailable === undefined || expectedPods === 0) return undefined;
  const needed =
    typeof minAvailable === 'number'
      ? minAvailable
      : Math.ceil((Number.parseInt(minAvailable, 10) * expectedPods) / 100);
  return needed >= expectedPods ? `minAvailable is ${minAvailable}, with ${count(expectedPods, 'pod')}` : undefined;
}

function overlaps(cluster: Cluster, namespace: string): string[] {
  if (cluster.pdbsIn(namespace).length < 2) return [];
  const examples = new Map<string, string>();
  for (const pod of cluster.podsIn(namespace)) {
    const pdbs = pod.phase === 'Running' ? pdbsOf(cluster, pod) : [];
    if (pdbs.length > 1) examples.set(pdbs.map(qualifiedName).sort().join(' and '), pod.name);
  }
  return [...examples].map(([names, pod]) => `${names}: a pod under two PDBs, such as ${pod}, cannot be evicted`);
}

export function checkPdbs(cluster: MemoryCluster): Check {
  const pdbs = cluster.tables.pdbs.values();
  const details = [
    ...pdbs.flatMap((pdb) => {
      const why = whyNeverAllows(pdb);
      return why ? `${qualifiedName(pdb)}: ${why}` : [];
    }),
    ...[...new Set(pdbs.map(({ namespace }) => namespace))].flatMap((namespace) => overlaps(cluster, namespace)),
  ];
  if (details.length === 0) {
    return { name: 'pdbs', result: 'ok', summary: `No PDB rules out every eviction (${pdbs.length} checked)` };
  }
  const summary = 'These PDBs can never allow an eviction, so their pods hold a node until its deadline, if it has one';
  return { name: 'pdbs', result: 'warning', summary, details };
}
