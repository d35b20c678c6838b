/** What choosing needs to know about a node's group. */
export interface GroupFacts {
  readonly name: string;
  readonly desiredSize: number;
  readonly minSize: number;
  /** Names the instance refresh or node group update under way, if there is one. */
  readonly rolling?: string;
}

/** What choosing needs to know about a node's instance. */
export interface InstanceFacts {
  readonly launchedAtMs: number;
  readonly group?: GroupFacts;
  readonly protectedFromScaleIn: boolean;
  /** How the instance differs from what its group would launch now. Absent when it does not, or when unsure. */
  readonly drift?: string;
}

/** The cloud's side of the snapshot. */
export interface CloudFacts {
  /** Undefined until the instance has been read. */
  instance(id: string): InstanceFacts | undefined;
}
