export interface Metadata {
  name?: string;
  generateName?: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  [field: string]: unknown;
}

/** An object to be written. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

export interface StoredMetadata extends Metadata {
  name: string;
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/** An object as the API server returns it. Only fields common to many kinds are typed. */
export interface StoredObject extends Manifest {
  metadata: StoredMetadata;
  spec?: { nodeName?: string; [field: string]: unknown };
  status?: { phase?: string; conditions?: Condition[]; [field: string]: unknown };
}

export function hasCondition(object: Pick<StoredObject, 'status'> | undefined, type: string): boolean {
  return object?.status?.conditions?.some((each) => each.type === type && each.status === 'True') ?? false;
}
