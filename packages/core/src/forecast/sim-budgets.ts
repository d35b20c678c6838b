import { type Pdb, type Pod, pdbsOf, selects } from '../model/index.ts';
import type { World } from './world.ts';

const isHealthy = (pod: Pod): boolean => pod.ready && !pod.deletion;

function scaled(value: number | string, total: number): number {
  return typeof value === 'number' ? value : Math.ceil((Number.parseInt(value, 10) * total) / 100);
}

function withHealthy(pdb: Pdb, currentHealthy: number): Pdb {
  const disruptionsAllowed = pdb.expectedPods > 0 ? Math.max(0, currentHealthy - pdb.desiredHealthy) : 0;
  return { ...pdb, current: true, currentHealthy, disruptionsAllowed };
}

/** A stored status counts pods that the snapshot may lack, so it is kept. A manifest without one is counted from its pods. */
function initial(world: World, pdb: Pdb): Pdb {
  const counted = pdb.expectedPods === 0;
  const pods = counted ? world.cluster.podsIn(pdb.namespace).filter((pod) => selects(pdb, pod) && !pod.deletion) : [];
  const expectedPods = counted ? pods.length : pdb.expectedPods;
  const desiredHealthy =
    pdb.maxUnavailable === undefined
      ? scaled(pdb.minAvailable ?? 0, expectedPods)
      : Math.max(0, expectedPods - scaled(pdb.maxUnavailable, expectedPods));
  const hasLimit = pdb.maxUnavailable !== undefined || pdb.minAvailable !== undefined;
  const resolved = { ...pdb, expectedPods: hasLimit ? expectedPods : 0, desiredHealthy };
  return withHealthy(resolved, counted ? pods.filter(isHealthy).length : pdb.currentHealthy);
}

/** Stands in for Kubernetes' disruption controller. Workloads are taken to keep their size. */
export function simulateBudgets(world: World): void {
  const { cluster } = world;
  for (const pdb of cluster.tables.pdbs.values()) cluster.tables.pdbs.set(initial(world, pdb));
  world.subscribe((change) => {
    if (change.kind !== 'pods') return;
    const deltas = new Map<Pdb, number>();
    for (const [pod, delta] of [
      [change.before, -1],
      [change.after, 1],
    ] as const) {
      for (const pdb of pod && isHealthy(pod) ? pdbsOf(cluster, pod) : [])
        deltas.set(pdb, (deltas.get(pdb) ?? 0) + delta);
    }
    for (const [pdb, delta] of deltas) if (delta !== 0) world.put('pdbs', withHealthy(pdb, pdb.currentHealthy + delta));
  });
}
