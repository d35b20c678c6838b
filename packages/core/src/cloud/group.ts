/** A launch template and a version of it: a number, `$Latest` or `$Default`. It has an id, a name or both. */
export interface TemplateRef {
  readonly id?: string;
  readonly name?: string;
  readonly version: string;
}

/** One numbered version of a launch template. */
export interface TemplateVersion {
  readonly id: string;
  readonly version: number;
  /** Absent when the template names none, or its parameter could not be read. */
  readonly imageId?: string;
  /** The image is what a parameter stands for now, which need not be what it stood for at a launch. */
  readonly fromParameter?: boolean;
}

/** One of the ways in which a group launches instances. */
export interface LaunchChoice {
  readonly template: TemplateRef;
  /** Absent: any type. */
  readonly instanceType?: string;
  /** In place of the template's. */
  readonly imageId?: string;
}

export interface Member {
  readonly id: string;
  readonly zone: string;
  /** As Auto Scaling spells it: `InService`, `Terminating:Wait` and so on. */
  readonly lifecycleState: string;
  readonly protectedFromScaleIn: boolean;
  /** How much of the desired capacity it stands for. */
  readonly weight: number;
  readonly template?: TemplateRef;
  readonly launchConfiguration?: string;
}

/** An Auto Scaling group. */
export interface Group {
  readonly name: string;
  readonly minSize: number;
  readonly maxSize: number;
  readonly desiredSize: number;
  readonly zones: readonly string[];
  readonly members: readonly Member[];
  readonly launchChoices: readonly LaunchChoice[];
  readonly launchConfiguration?: string;
  /** The EKS managed node group that owns it. */
  readonly nodeGroup?: string;
  readonly hasLoadBalancers: boolean;
  /** Its size counts something other than instances: weights, CPUs or memory. */
  readonly weighted: boolean;
  readonly suspendedProcesses: readonly string[];
}

export interface LifecycleHook {
  readonly heartbeatTimeoutMs: number;
  /** How long heartbeats can keep an instance waiting. */
  readonly limitMs: number;
}

/** EC2 puts these tags on an instance, and lets nobody else write them. */
export const INSTANCE_TAGS = {
  group: 'aws:autoscaling:groupName',
  templateId: 'aws:ec2launchtemplate:id',
  templateVersion: 'aws:ec2launchtemplate:version',
} as const;

export function memberOf(group: Group | undefined, instanceId: string): Member | undefined {
  return group?.members.find(({ id }) => id === instanceId);
}

/** The group has already given this member up, and no longer counts it. */
export function isLeaving({ lifecycleState }: Member): boolean {
  return /^(Terminat|Detach|Warmed)/.test(lifecycleState);
}

/** The members that count towards the desired capacity. */
export function activeMembers(group: Group): Member[] {
  return group.members.filter((member) => !isLeaving(member) && !member.lifecycleState.endsWith('Standby'));
}
