import type { Group, Groups, LifecycleAction, LifecycleHook } from '@lastcall/core';
import { Batcher, chunks } from './batcher.ts';
import { AwsError } from './errors.ts';
import { allPages } from './pages.ts';
import { projectGroup } from './project-group.ts';
import type { commands } from './sdk/auto-scaling.ts';
import { BACKGROUND, type CallOptions, type Service } from './service.ts';

const MAX_GROUP_NAMES = 50;
const DEFAULT_HEARTBEAT_SECONDS = 3600;
const MAX_HOOK_SECONDS = 172_800;
const MAX_HEARTBEAT_TIMEOUTS = 100;
const REFRESH_UNDER_WAY = /^(Pending|InProgress|Cancelling|RollbackInProgress|Baking)$/;

/** The calls on Auto Scaling groups. */
export class AutoScaling implements Groups {
  readonly #descriptions = new Batcher<Group>({
    maxSize: MAX_GROUP_NAMES,
    maxWindowMs: 500,
    send: async (names, watch) => new Map((await this.#describe(names, { watch })).map((group) => [group.name, group])),
  });

  #growing: Promise<unknown> = Promise.resolve();
  readonly #resizing = new Set<Promise<unknown>>();

  constructor(private readonly service: Service<typeof commands>) {}

  describe(name: string): Promise<Group | undefined> {
    return this.#descriptions.get(name);
  }

  async describeMany(names: readonly string[]): Promise<Group[]> {
    const groups: Group[] = [];
    for (const batch of chunks(names, MAX_GROUP_NAMES)) groups.push(...(await this.#describe(batch, BACKGROUND)));
    return groups;
  }

  async instanceRefresh(AutoScalingGroupName: string): Promise<string | undefined> {
    // The newest comes first, and a group runs one at a time.
    const input = { AutoScalingGroupName, MaxRecords: 5 };
    const answer = await this.service.call('DescribeInstanceRefreshes', input, BACKGROUND);
    return answer.InstanceRefreshes?.find(({ Status }) => REFRESH_UNDER_WAY.test(Status ?? ''))?.InstanceRefreshId;
  }

  async terminate(InstanceId: string, { shrink }: { shrink: boolean }): Promise<void> {
    const input = { InstanceId, ShouldDecrementDesiredCapacity: shrink };
    const send = (): Promise<unknown> =>
      this.service.call('TerminateInstanceInAutoScalingGroup', input, { once: true, priority: 'urgent' });
    await (shrink ? this.#resize(send) : send());
  }

  async detach(AutoScalingGroupName: string, instanceId: string): Promise<void> {
    const input = { AutoScalingGroupName, InstanceIds: [instanceId], ShouldDecrementDesiredCapacity: false };
    await this.service.call('DetachInstances', input, { once: true });
  }

  async attach(AutoScalingGroupName: string, instanceId: string): Promise<void> {
    const input = { AutoScalingGroupName, InstanceIds: [instanceId] };
    await this.#resize(() => this.service.call('AttachInstances', input, { once: true }));
  }

  /** Growing reads a size and then sets one, so a change of size that landed in between would be overwritten. */
  #resize(send: () => Promise<unknown>): Promise<unknown> {
    const turn = this.#growing.then(send).finally(() => this.#resizing.delete(turn));
    this.#resizing.add(turn);
    return turn;
  }

  grow(name: string, from: number): Promise<void> {
    const turn = Promise.allSettled([this.#growing, ...this.#resizing]).then(() => this.#grow(name, from));
    this.#growing = turn.catch(() => {});
    return turn;
  }

  /** The API sets a size and cannot add to one. Reading just before keeps it from undoing someone else's increase. */
  async #grow(AutoScalingGroupName: string, from: number): Promise<void> {
    const [group] = await this.#describe([AutoScalingGroupName], { priority: 'urgent' }).catch((error: AwsError) => {
      throw new AwsError('Refused', error.code, error.message);
    });
    if (group?.desiredSize !== from) {
      throw new AwsError('Refused', 'SizeChanged', `the size of ${AutoScalingGroupName} has just changed`);
    }
    const input = { AutoScalingGroupName, DesiredCapacity: from + 1, HonorCooldown: false };
    await this.service.call('SetDesiredCapacity', input, { once: true, priority: 'urgent' });
  }

  async setMinimum(AutoScalingGroupName: string, MinSize: number): Promise<void> {
    await this.service.call('UpdateAutoScalingGroup', { AutoScalingGroupName, MinSize }, { once: true });
  }

  async describeHook(AutoScalingGroupName: string, name: string): Promise<LifecycleHook | undefined> {
    const answer = await this.service.call('DescribeLifecycleHooks', {
      AutoScalingGroupName,
      LifecycleHookNames: [name],
    });
    const hook = answer.LifecycleHooks?.find(({ LifecycleHookName }) => LifecycleHookName === name);
    if (!hook) return undefined;
    const timeoutSeconds = hook.HeartbeatTimeout || DEFAULT_HEARTBEAT_SECONDS;
    const limitSeconds = Math.min(hook.GlobalTimeout || MAX_HOOK_SECONDS, MAX_HEARTBEAT_TIMEOUTS * timeoutSeconds);
    return { heartbeatTimeoutMs: timeoutSeconds * 1000, limitMs: limitSeconds * 1000 };
  }

  heartbeat(action: LifecycleAction): Promise<boolean> {
    return whileActive(this.service.call('RecordLifecycleActionHeartbeat', inputOf(action), { priority: 'urgent' }));
  }

  async complete(action: LifecycleAction): Promise<void> {
    const input = { ...inputOf(action), LifecycleActionResult: 'CONTINUE' };
    await whileActive(this.service.call('CompleteLifecycleAction', input, { priority: 'urgent' }));
  }

  #describe(AutoScalingGroupNames: string[], options: CallOptions): Promise<Group[]> {
    return allPages(
      (NextToken) => this.service.call('DescribeAutoScalingGroups', { AutoScalingGroupNames, NextToken }, options),
      (page) => page.AutoScalingGroups?.map(projectGroup),
    );
  }
}

function inputOf(action: LifecycleAction): {
  AutoScalingGroupName: string;
  LifecycleHookName: string;
  InstanceId: string;
  LifecycleActionToken: string | undefined;
} {
  return {
    AutoScalingGroupName: action.group,
    LifecycleHookName: action.hook,
    InstanceId: action.instanceID,
    LifecycleActionToken: action.token,
  };
}

/** Auto Scaling has one code for an action, a hook or a group that is no more, and no retry would cure any of them. */
function whileActive(call: Promise<unknown>): Promise<boolean> {
  return call.then(
    () => true,
    (error: AwsError) => (error.code === 'ValidationError' ? false : Promise.reject(error)),
  );
}
