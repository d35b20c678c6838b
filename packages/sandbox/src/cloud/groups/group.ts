import { randomUUID } from 'node:crypto';
import type { JoinOptions, SandboxNode } from '../../nodes.ts';
import { callEc2, type Instance, launchInstances } from '../instances.ts';
import { type CloudBackend, REGION } from '../wire.ts';
import { awsEvents } from './events.ts';
import type { LaunchTemplate } from './launch-template.ts';
import type { Queue } from './queue.ts';
import { Refusal } from './refusal.ts';

const GROUP_TAG = 'aws:autoscaling:groupName';
const INSTANCE_TYPE = 'm5.4xlarge';

export interface Hook {
  name: string;
  /** AWS allows no less than 30; tests may. */
  heartbeatSeconds: number;
  /** Where its lifecycle actions are announced. */
  queue?: Queue;
}

export interface GroupOptions {
  name: string;
  desired: number;
  /** 0 unless given. */
  min?: number;
  /** Twice `desired` unless given. */
  max?: number;
  zones?: string[];
  /** One of the group's own name unless given. */
  template?: LaunchTemplate;
  /** `$Latest` unless given. */
  version?: string;
  /** Lists the template under a mixed instances policy. */
  mixed?: boolean;
  /** The EKS managed node group that owns it. */
  nodeGroup?: string;
  hasTargetGroup?: boolean;
  hooks?: Hook[];
  /** For the Nodes that its instances join as. */
  node?: Omit<JoinOptions, 'name'>;
}

export interface Member extends Instance {
  state: 'InService' | 'Terminating:Wait' | 'Terminating:Proceed';
  templateVersion: number;
  protectedFromScaleIn: boolean;
}

export interface LifecycleActionRecord {
  instanceId: string;
  hook: string;
  token: string;
  heartbeats: number;
  ended?: 'completed' | 'timed out';
}

export interface GroupHost {
  clusterName: string;
  ec2: CloudBackend;
  resolveImage(imageId: string): string;
  joinNode?(instance: Instance, options: JoinOptions): Promise<SandboxNode>;
}

/**
 * An Auto Scaling group. Where AWS documents no outcome it takes the worst: a repeated terminate-and-decrement lowers
 * the desired capacity again for as long as the instance is listed.
 */
export class AutoScalingGroup {
  readonly name: string;
  readonly zones: string[];
  readonly members = new Map<string, Member>();
  /** Every instance that it has launched, in order, and the Nodes of those that joined. */
  readonly launched: Member[] = [];
  readonly nodes: SandboxNode[] = [];
  readonly actions: LifecycleActionRecord[] = [];
  min: number;
  max: number;
  desired: number;
  version: string;
  /** The status of its instance refresh, such as `InProgress`. */
  refreshStatus: string | undefined;
  /** False: new instances run, and never become Nodes unless `join` is called. */
  joining = true;
  #work: Promise<unknown> = Promise.resolve();
  readonly #timeouts = new Map<LifecycleActionRecord, NodeJS.Timeout>();

  constructor(
    readonly options: GroupOptions,
    readonly template: LaunchTemplate,
    private readonly host: GroupHost,
  ) {
    this.name = options.name;
    this.zones = options.zones ?? [`${REGION}a`];
    this.desired = options.desired;
    this.min = options.min ?? 0;
    this.max = options.max ?? 2 * options.desired;
    this.version = options.version ?? '$Latest';
  }

  get inService(): Member[] {
    return [...this.members.values()].filter(({ state }) => state === 'InService');
  }

  /** Lowering it terminates the oldest members, drained or not. */
  setDesired(desired: number): Promise<void> {
    if (desired < this.min || desired > this.max) {
      throw new Refusal('ValidationError', `New SetDesiredCapacity value ${desired} is outside the group's limits.`);
    }
    this.desired = desired;
    return this.settle();
  }

  /** A minimum above the desired capacity raises that too. */
  setMinimum(min: number): Promise<void> {
    if (min > this.max) throw new Refusal('ValidationError', 'Max bound must be greater than or equal to min bound.');
    this.min = min;
    return this.setDesired(Math.max(min, this.desired));
  }

  /** Resolves when the group has launched or let go what it has to. */
  settle(): Promise<void> {
    const work = this.#work.then(async () => {
      while (this.inService.length < this.desired) await this.#launch();
      const surplus = Math.max(0, this.inService.length - this.desired);
      const victims = this.inService.filter((member) => !member.protectedFromScaleIn).slice(0, surplus);
      await Promise.all(victims.map((member) => this.#letGo(member)));
    });
    this.#work = work.catch(() => {});
    return work;
  }

  async join(member: Member): Promise<void> {
    const name = `${this.name}-${this.launched.indexOf(member) + 1}`;
    const node = await this.host.joinNode?.(member, { ...this.options.node, name });
    if (node) this.nodes.push(node);
  }

  async terminate(instanceId: string, decrement: boolean): Promise<void> {
    const member = this.#member(instanceId);
    if (decrement && this.desired <= this.min) {
      throw new Refusal('ValidationError', "Terminating instance without replacement will violate group's min size.");
    }
    if (decrement) this.desired--;
    if (member.state === 'InService') await this.#letGo(member);
    this.#settleSoon();
  }

  async detach(instanceId: string): Promise<void> {
    if (this.#member(instanceId).state !== 'InService') {
      throw new Refusal('ValidationError', `The instance ${instanceId} is not in InService or Standby.`);
    }
    this.members.delete(instanceId);
    await callEc2(this.host.ec2, 'DeleteTags', { 'ResourceId.1': instanceId, 'Tag.1.Key': GROUP_TAG });
    this.#settleSoon();
  }

  async attach(instanceId: string): Promise<void> {
    const member = this.launched.find(({ id }) => id === instanceId);
    if (member?.state !== 'InService' || this.members.has(instanceId)) {
      throw new Refusal('ValidationError', `The instance ${instanceId} is not running outside a group.`);
    }
    if (this.desired >= this.max) {
      throw new Refusal('ValidationError', 'Attaching 1 instance would take the desired capacity above the max size.');
    }
    this.desired++;
    this.members.set(instanceId, member);
    const tag = { 'ResourceId.1': instanceId, 'Tag.1.Key': GROUP_TAG, 'Tag.1.Value': this.name };
    await callEc2(this.host.ec2, 'CreateTags', tag);
  }

  heartbeat(hook: string, instanceId: string, token: string | undefined): void {
    const action = this.#action(hook, instanceId, token);
    action.heartbeats++;
    this.#timeouts.get(action)?.refresh();
  }

  complete(hook: string, instanceId: string, token: string | undefined): Promise<void> {
    return this.#end(this.#action(hook, instanceId, token), 'completed');
  }

  /** EC2 has terminated an instance, perhaps one of this group's. */
  noticeTerminated(instanceId: string): void {
    const member = this.launched.find(({ id }) => id === instanceId);
    if (member) member.state = 'Terminating:Proceed';
    if (this.members.delete(instanceId)) this.#settleSoon();
  }

  /** A launch that fails, as when the sandbox is stopping, leaves the group short. So it does on AWS. */
  #settleSoon(): void {
    this.settle().catch(() => {});
  }

  #member(instanceId: string): Member {
    const member = this.members.get(instanceId);
    if (member) return member;
    throw new Refusal('ValidationError', `The instance ${instanceId} is not part of Auto Scaling group ${this.name}.`);
  }

  #action(hook: string, instanceId: string, token: string | undefined): LifecycleActionRecord {
    const action = this.actions.find(
      (each) =>
        !each.ended && each.hook === hook && each.instanceId === instanceId && (token ?? each.token) === each.token,
    );
    if (action) return action;
    throw new Refusal('ValidationError', `No active Lifecycle Action found with instance ID ${instanceId}`);
  }

  async #launch(): Promise<void> {
    const { number, imageId } = this.template.resolve(this.version);
    const countIn = (zone: string): number => this.inService.filter((member) => member.zone === zone).length;
    const [instance] = await launchInstances(this.host.ec2, {
      count: 1,
      zone: this.zones.reduce((best, zone) => (countIn(zone) < countIn(best) ? zone : best)),
      instanceType: INSTANCE_TYPE,
      imageId: this.host.resolveImage(imageId),
      protected: false,
      tags: {
        [`kubernetes.io/cluster/${this.host.clusterName}`]: 'owned',
        [GROUP_TAG]: this.name,
        'aws:ec2launchtemplate:id': this.template.id,
        'aws:ec2launchtemplate:version': String(number),
      },
    });
    const member: Member = {
      ...(instance as Instance),
      state: 'InService',
      templateVersion: number,
      protectedFromScaleIn: false,
    };
    this.members.set(member.id, member);
    this.launched.push(member);
    if (this.joining) await this.join(member);
  }

  async #letGo(member: Member): Promise<void> {
    member.state = 'Terminating:Wait';
    for (const { name, heartbeatSeconds, queue } of this.options.hooks ?? []) {
      const action = { instanceId: member.id, hook: name, token: randomUUID(), heartbeats: 0 };
      this.actions.push(action);
      const timeOut = (): void => void this.#end(action, 'timed out').catch(() => {});
      this.#timeouts.set(action, setTimeout(timeOut, heartbeatSeconds * 1000).unref());
      queue?.send(awsEvents.lifecycleAction({ ...action, group: this.name }));
    }
    await this.#proceed(member.id);
  }

  #end(action: LifecycleActionRecord, how: LifecycleActionRecord['ended']): Promise<void> {
    action.ended = how;
    clearTimeout(this.#timeouts.get(action));
    return this.#proceed(action.instanceId);
  }

  async #proceed(instanceId: string): Promise<void> {
    const member = this.members.get(instanceId);
    if (!member || this.actions.some((action) => action.instanceId === instanceId && !action.ended)) return;
    member.state = 'Terminating:Proceed';
    await callEc2(this.host.ec2, 'TerminateInstances', { 'InstanceId.1': instanceId });
  }
}
