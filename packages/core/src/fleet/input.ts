import type { CloudFacts } from '../cloud/index.ts';
import type { Cluster, Disruption, Pool } from '../model/index.ts';

/** What a running controller has watched happen, and no snapshot shows. Losing it only delays consolidation. */
export interface History {
  /** When the watching began. */
  readonly sinceMs: number;
  /** When a workload pod last came to the node or left it. */
  podsChangedAtMs(nodeName: string): number | undefined;
  /** The last versions of records that have been deleted lately, each with a final phase and `finishedAt`. */
  vanished(): Iterable<Disruption>;
}

export interface FleetInput {
  readonly cluster: Cluster;
  /** Its stored status, with the ledger, is part of the input. */
  readonly pool: Pool;
  readonly nowMs: number;
  /** Left out, every node is taken for a plain instance. */
  readonly cloud?: CloudFacts;
  /** How far the snapshot may be behind the cluster. */
  readonly staleForMs?: number;
  /** Left out, a node has been unchanged since its newest pod was created. */
  readonly history?: History;
}
