import type { Kind, Kinds } from './cluster.ts';
import { projectDeployment } from './deployment.ts';
import { projectDisruption } from './disruption.ts';
import { projectNode } from './node.ts';
import { projectPdb } from './pdb.ts';
import { projectPod } from './pod.ts';
import { projectPool } from './pool.ts';
import { projectAttachment, projectVolume, projectVolumeClaim } from './storage.ts';

/** Turns an object of each kind into its model. The caller vouches that it has the shape the API server gives it. */
export const PROJECTIONS: { readonly [K in Kind]: (raw: never) => Kinds[K] } = {
  pools: projectPool,
  disruptions: projectDisruption,
  nodes: projectNode,
  pods: projectPod,
  pdbs: projectPdb,
  attachments: projectAttachment,
  volumeClaims: projectVolumeClaim,
  volumes: projectVolume,
  deployments: projectDeployment,
};
