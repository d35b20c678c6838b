import type { Deployment } from './deployment.ts';
import type { Disruption } from './disruption.ts';
import type { Node } from './node.ts';
import { type Pdb, selects } from './pdb.ts';
import type { Pod } from './pod.ts';
import type { Pool } from './pool.ts';
import type { Attachment, Volume, VolumeClaim } from './storage.ts';

export interface Kinds {
  pools: Pool;
  disruptions: Disruption;
  nodes: Node;
  pods: Pod;
  pdbs: Pdb;
  attachments: Attachment;
  volumeClaims: VolumeClaim;
  volumes: Volume;
  deployments: Deployment;
}

export type Kind = keyof Kinds;
export type Change = { [K in Kind]: { kind: K; before: Kinds[K] | undefined; after: Kinds[K] | undefined } }[Kind];

/** The snapshot that every decision reads. The objects in it are never changed, only replaced. */
export interface Cluster {
  pools(): Iterable<Pool>;
  pool(name: string): Pool | undefined;
  nodes(): Iterable<Node>;
  node(name: string): Node | undefined;
  disruptions(): Iterable<Disruption>;
  disruptionsOf(nodeName: string): readonly Disruption[];
  /** The empty name gives the pods that are not bound yet. */
  podsOn(nodeName: string): readonly Pod[];
  podsIn(namespace: string): readonly Pod[];
  pdbsIn(namespace: string): readonly Pdb[];
  attachmentsOn(nodeName: string): readonly Attachment[];
  volumeClaim(namespace: string, name: string): VolumeClaim | undefined;
  volume(name: string): Volume | undefined;
  deployment(namespace: string, name: string): Deployment | undefined;
}

export function pdbsOf(cluster: Cluster, pod: Pod): Pdb[] {
  return cluster.pdbsIn(pod.namespace).filter((pdb) => selects(pdb, pod));
}

/** The names of the PersistentVolumes that a pod uses. */
export function volumesOf(cluster: Cluster, pod: Pod): string[] {
  return pod.claims.flatMap((name) => cluster.volumeClaim(pod.namespace, name)?.volumeName ?? []);
}
