import { NEVER_MS } from '@lastcall/api';
import { isActive, isLeading, MemoryCluster, type Pod, pdbsOf, qualifiedName, templateOf } from '../model/index.ts';
import { scheduleOf } from '../retire/deadline.ts';
import { lastCallMs } from '../retire/schedule.ts';
import type { Assumptions } from './assumptions.ts';
import { Simulation } from './simulation.ts';

const NOTHING_HELPS: Partial<Assumptions> = {
  readyMs: () => NEVER_MS,
  kubeletWorks: () => false,
  detachMs: NEVER_MS,
};

export interface Latest {
  readonly atMs: number;
  readonly forced: boolean;
}

/** The part of the cluster that decides how these nodes are drained. */
function excerpt(source: MemoryCluster, nodeNames: readonly string[]): MemoryCluster {
  const copy = new MemoryCluster();
  const { tables } = copy;
  for (const pool of source.pools()) tables.pools.set(pool);
  for (const name of nodeNames) {
    const node = source.node(name);
    if (node) tables.nodes.set(node);
    for (const record of source.disruptionsOf(name).filter(isActive)) tables.disruptions.set(record);
    for (const attachment of source.attachmentsOn(name)) tables.attachments.set(attachment);
    for (const pod of source.podsOn(name)) {
      const deployment = source.deployment(pod.namespace, templateOf(pod)?.deployment ?? '');
      const claims = pod.claims.flatMap((claim) => source.volumeClaim(pod.namespace, claim) ?? []);
      tables.pods.set(pod);
      if (deployment) tables.deployments.set(deployment);
      for (const claim of claims) tables.volumeClaims.set(claim);
      for (const pdb of pdbsOf(source, pod)) tables.pdbs.set(pdb);
    }
  }
  return copy;
}

/**
 * By UID, when each pod is removed if nothing goes well: no replacement becomes Ready, no pod exits and no volume
 * detaches. The records of these nodes must be in the cluster, which is left as it is.
 */
export function worstCase(source: MemoryCluster, nodeNames: readonly string[], nowMs: number): Map<string, Latest> {
  const cluster = excerpt(source, nodeNames);
  const simulation = new Simulation(cluster, { nowMs, assumptions: NOTHING_HELPS, skipsProbes: true });
  const workloadsByMs = new Map<string, number>();
  simulation.world.subscribe((change) => {
    if (change.kind !== 'disruptions' || !change.after || !isLeading(change.after)) return;
    workloadsByMs.set(change.after.spec.nodeName, scheduleOf(change.after.status).workloadsByMs);
  });
  simulation.runToRest();

  const { requests } = simulation.api;
  const refusedOn = new Map<string, Set<string>>();
  for (const { pod, pdbs } of requests) {
    for (const pdb of pdbs) refusedOn.set(pdb, (refusedOn.get(pdb) ?? new Set()).add(pod.nodeName));
  }
  // The pods of one node ask in a fixed order, but which node gets a PDB's last allowance is a race.
  const mayLoseRace = (pod: Pod): boolean =>
    pod.traits.role === 'workload' &&
    pdbsOf(cluster, pod).some((pdb) =>
      [...(refusedOn.get(qualifiedName(pdb)) ?? [])].some((on) => on !== pod.nodeName),
    );

  const latest = new Map<string, Latest>();
  for (const { pod, atMs, verb, accepted, graceSeconds } of requests) {
    if (!accepted || graceSeconds === 0) continue;
    const lastCall = lastCallMs(pod, workloadsByMs.get(pod.nodeName) ?? NEVER_MS);
    const loser = mayLoseRace(pod) && { atMs: Math.max(atMs, lastCall), forced: lastCall < NEVER_MS };
    latest.set(pod.uid, loser || { atMs, forced: verb === 'delete' });
  }
  return latest;
}
