export type InstanceState = 'pending' | 'running' | 'stopping' | 'stopped' | 'shutting-down' | 'terminated';

export interface Instance {
  readonly id: string;
  readonly state: InstanceState;
  readonly tags: Readonly<Record<string, string>>;
  /** Every IPv4 and IPv6 address. A terminated instance has none. */
  readonly addresses: readonly string[];
  readonly launchedAtMs: number;
  readonly imageId?: string;
  readonly instanceType?: string;
  readonly zone?: string;
}

/** A call that got no usable answer. Its message names the cause and, where there is one, the remedy. */
export class CloudError extends Error {
  /** The call may have taken effect all the same. */
  readonly inDoubt: boolean;

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions & { inDoubt?: boolean },
  ) {
    super(message, options);
    this.inDoubt = options?.inDoubt ?? true;
  }
}

/** What Lastcall needs of a cloud. Calls are per instance; batching them is the adapter's job. */
export interface Cloud {
  /** Rejects with a CloudError when there is no region or no credentials. */
  checkAccess(): Promise<void>;
  /** Undefined means that the cloud answered "not found"; a failed call rejects. */
  describeInstance(id: string): Promise<Instance | undefined>;
  isProtectedFromTermination(id: string): Promise<boolean>;
  /** Safe to repeat. Resolves with the state that the cloud reports. */
  terminateInstance(id: string): Promise<InstanceState>;
  close(): void;
}
