// The checker is written from the promises in docs/lifecycle.md and the arithmetic of RFC 0001. It imports nothing from
// outside this directory, so that a mistake in the controller cannot also be a mistake in its judge.

/** In the order in which they are stopped. A mirror pod is never stopped. */
export const STAGES = ['workload', 'daemon', 'critical-daemon', 'host-daemon'] as const;
export type Stage = (typeof STAGES)[number];

export interface StagedPod {
  name: string;
  uid: string;
  stage: Stage | 'mirror';
  graceSeconds: number;
  protected?: boolean;
  /** As namespace/name. */
  pdb?: string;
}

/** A node as the scenario made it. `refused` is asked to retire, but its instance is not provably its own. */
export interface StagedNode {
  name: string;
  instanceId: string;
  fate: 'retired' | 'refused' | 'bystander';
  trigger?: 'record' | 'delete';
  /** Just before the scenario asked for it. */
  askedMs?: number;
  /** Just after the scenario had deleted it. */
  deletedMs?: number;
  /** Undefined for no deadline. */
  gracePeriodSeconds?: number;
  /** It has a pre-terminate hook that nobody removes. */
  hooked?: boolean;
  deadKubelet?: boolean;
  /** How many of its pods each PDB lets go. */
  allowances: Record<string, number>;
  pods: StagedPod[];
}

/** A time in which the run itself kept every controller, the API server or AWS from acting. */
export interface Outage {
  of: 'controllers' | 'api-server' | 'aws' | 'watches';
  fromMs: number;
  untilMs: number;
}

/** Plain data: it can be saved, and judged again. */
export interface Evidence {
  nodes: StagedNode[];
  outages: Outage[];
  /** One user for each replica. */
  controllers: string[];
  /** The API server's audit log, in the order of arrival. */
  audit;
  cloudCalls;
  /** By instance id: when the cloud began to say `terminated`. */
  terminatedMs: Record<string, number | undefined>;
  /** When each pod's processes got SIGTERM and ended, from the kubelets. */
  processes;
  /** The Nodes, pods and NodeDisruptions that exist at the end. */
  remains;
}

export interface Finding {
  rule: string;
  node?: string;
  detail: string;
}
