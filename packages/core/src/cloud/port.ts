import type { LifecycleAction } from '@lastcall/api';
import type { Group, LifecycleHook, TemplateRef, TemplateVersion } from './group.ts';
import type { NoticeQueue } from './notice.ts';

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
  readonly groups: Groups;
  readonly survey: Survey;
  openQueue(nameOrUrl: string): NoticeQueue;
  close(): void;
}

/** Auto Scaling. Nothing that changes a group's size or members is safe to repeat, so each is sent exactly once. */
export interface Groups {
  /** A read that starts after this call does. Undefined when there is no such group. */
  describe(name: string): Promise<Group | undefined>;
  terminate(instanceId: string, options: { shrink: boolean }): Promise<void>;
  /** Keeps the desired capacity, so the group launches another. */
  detach(name: string, instanceId: string): Promise<void>;
  /** Raises the desired capacity by one. */
  attach(name: string, instanceId: string): Promise<void>;
  /** Raises the desired capacity by one, and rejects if it is no longer `from`. */
  grow(name: string, from: number): Promise<void>;
  setMinimum(name: string, minSize: number): Promise<void>;
  describeHook(name: string, hook: string): Promise<LifecycleHook | undefined>;
  /** False when the action is over. */
  heartbeat(action: LifecycleAction): Promise<boolean>;
  /** Also resolves when the action was over already. */
  complete(action: LifecycleAction): Promise<void>;
}

/** Bulk reads, which give way to every other call. What does not exist is left out. */
export interface Survey {
  instances(ids: readonly string[]): Promise<Instance[]>;
  groups(names: readonly string[]): Promise<Group[]>;
  /** The id of the group's instance refresh that is under way. */
  instanceRefresh(name: string): Promise<string | undefined>;
  /** `imageId` may still name a parameter. */
  template(ref: TemplateRef): Promise<TemplateVersion | undefined>;
  /** The image that a template's `imageId` stands for now. */
  image(imageId: string): Promise<string | undefined>;
}
