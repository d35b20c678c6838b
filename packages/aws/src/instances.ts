import type { Instance as Ec2Instance } from '@aws-sdk/client-ec2';
import type { Instance, InstanceState } from '@lastcall/core';
import { Batcher, chunks } from './batcher.ts';
import { AwsError } from './errors.ts';
import { allPages } from './pages.ts';
import type { commands } from './sdk/ec2.ts';
import { BACKGROUND, type CallOptions, type Service } from './service.ts';

export type Ec2 = Service<typeof commands>;

/** EC2's limit. */
const MAX_FILTER_VALUES = 200;
/** EC2 takes 1,000, and advises smaller batches. */
const MAX_TERMINATIONS = 100;

/** The calls on EC2 instances. */
export class Instances {
  readonly #descriptions = new Batcher<Instance>({
    maxSize: MAX_FILTER_VALUES,
    maxWindowMs: 200,
    send: async (ids, watch) =>
      new Map((await this.#describe(ids, { watch })).map((instance) => [instance.id, instance])),
  });

  readonly #terminations = new Batcher<InstanceState>({
    maxSize: MAX_TERMINATIONS,
    maxWindowMs: 250,
    deniedPerKey: true,
    send: async (InstanceIds, watch) => {
      const answer = await this.ec2.call('TerminateInstances', { InstanceIds }, { priority: 'urgent', watch });
      const changes = answer.TerminatingInstances ?? [];
      return new Map(changes.map((each) => [each.InstanceId ?? '', each.CurrentState?.Name ?? 'shutting-down']));
    },
  });

  constructor(private readonly ec2: Ec2) {}

  describe(id: string): Promise<Instance | undefined> {
    return this.#descriptions.get(id);
  }

  async describeMany(ids: readonly string[]): Promise<Instance[]> {
    const instances: Instance[] = [];
    for (const batch of chunks(ids, MAX_FILTER_VALUES)) instances.push(...(await this.#describe(batch, BACKGROUND)));
    return instances;
  }

  async isProtected(InstanceId: string): Promise<boolean> {
    const answer = await this.ec2.call('DescribeInstanceAttribute', { InstanceId, Attribute: 'disableApiTermination' });
    return answer.DisableApiTermination?.Value === true;
  }

  async terminate(id: string): Promise<InstanceState> {
    const state = await this.#terminations.get(id);
    if (state) return state;
    throw new AwsError('Unanswered', 'NoAnswer', `ec2:TerminateInstances said nothing of ${id}`);
  }

  /** By filter, because one unknown id among `InstanceIds` fails the whole call. */
  #describe(ids: string[], options: CallOptions): Promise<Instance[]> {
    const Filters = [{ Name: 'instance-id', Values: ids }];
    return allPages(
      (NextToken) => this.ec2.call('DescribeInstances', { Filters, NextToken }, options),
      (page) => page.Reservations?.flatMap((reservation) => reservation.Instances ?? []).map(projectInstance),
    );
  }
}

function projectInstance(instance: Ec2Instance): Instance {
  const interfaces = instance.NetworkInterfaces ?? [];
  const addresses = [
    instance.PrivateIpAddress,
    instance.PublicIpAddress,
    instance.Ipv6Address,
    ...interfaces.flatMap((each) => [
      each.PrivateIpAddress,
      ...(each.PrivateIpAddresses ?? []).map((address) => address.PrivateIpAddress),
      ...(each.Ipv6Addresses ?? []).map((address) => address.Ipv6Address),
    ]),
  ];
  return {
    id: instance.InstanceId ?? '',
    state: instance.State?.Name ?? 'pending',
    tags: tagsOf(instance.Tags),
    addresses: [...new Set(addresses.filter((address): address is string => Boolean(address)))],
    launchedAtMs: instance.LaunchTime?.getTime() ?? Date.now(),
    imageId: instance.ImageId,
    instanceType: instance.InstanceType,
    zone: instance.Placement?.AvailabilityZone,
  };
}

export function tagsOf(tags: readonly { Key?: string; Value?: string }[] = []): Record<string, string> {
  return Object.fromEntries(tags.map(({ Key, Value }) => [Key ?? '', Value ?? '']));
}
