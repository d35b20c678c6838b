import type { CloudEffect, CloudOutcome } from '../cloud/effects.ts';
import type { Node, Pdb, Pod } from '../model/index.ts';

export type MergePatch = Readonly<Record<string, unknown>>;

export interface Evict {
  readonly type: 'Evict';
  readonly key: string;
  readonly pod: Pod;
  /** When the pod must be gone. Its grace is worked out from this at the moment of sending. */
  readonly endMs: number;
  /** The PDBs that select the pod, as they stood when this was decided. */
  readonly pdbs: readonly Pdb[];
  /** Send only if the PDB still has allowance by then. */
  readonly ifAllowed: boolean;
}

/** One last eviction, and a delete if that does not succeed at once. */
export interface Force {
  readonly type: 'Force';
  readonly key: string;
  readonly pod: Pod;
  readonly endMs: number;
  /** The snapshot says that a PDB will refuse the eviction. */
  readonly blocked: boolean;
}

export type KubeEffect =
  | Evict
  | Force
  | ({ readonly key: string } & (
      | { readonly type: 'PatchNode'; readonly node: Node; readonly patch: MergePatch }
      | { readonly type: 'PatchPod'; readonly pod: Pod; readonly patch: MergePatch }
      /** Brings the snapshot's pods on this node up to date with a fresh read. */
      | { readonly type: 'ReadPods'; readonly nodeName: string }
      /** The same for the Node and the pools. */
      | { readonly type: 'ReadMembership'; readonly nodeName: string }
      | { readonly type: 'DeleteNode'; readonly node: Node }
      /** Deletes with grace 0 the pods that `leftovers` picks from a fresh read. */
      | { readonly type: 'DeleteLeftovers'; readonly nodeName: string; readonly scope: LeftoverScope }
    ));

export interface LeftoverScope {
  readonly nodeUID: string;
  readonly systemUUID: string | undefined;
  /** The UIDs of the pods that this disruption removed. */
  readonly removed: readonly string[];
}

export type Effect = KubeEffect | CloudEffect;

export type Outcome =
  | { readonly type: 'Done' }
  /** The pod is terminating. With `refusal` it was deleted, after an eviction failed for that reason. */
  | { readonly type: 'Told'; readonly atMs: number; readonly graceSeconds: number; readonly refusal?: string }
  /** The pod was already gone, or replaced by another of its name. */
  | { readonly type: 'Gone' }
  /** A PDB has no allowance for the eviction. */
  | { readonly type: 'Refused'; readonly message: string }
  /** The object changed under the call and the snapshot has caught up, or the call was withdrawn unsent. */
  | { readonly type: 'Stale' }
  | { readonly type: 'Failed'; readonly message: string; readonly code?: string }
  | CloudOutcome;

export const evictKey = (uid: string): string => `Evict ${uid}`;
export const forceKey = (uid: string): string => `Force ${uid}`;
