import type { CloudEffect, Instance } from '../cloud/index.ts';
import { CLUSTER_TAGS } from '../cloud/ownership.ts';
import type { Node } from '../model/index.ts';
import type { Outcome } from '../retire/effects.ts';
import type { SimulatedPods } from './sim-pods.ts';
import type { World } from './world.ts';

export const SIMULATED_CLUSTER_NAME = 'simulated';

export interface Termination {
  readonly nodeName: string;
  readonly requestedAtMs: number;
  terminatedAtMs?: number;
}

/** Stands in for EC2. Every node is on a plain instance that passes verification. */
export class SimulatedCloud {
  /** By instance id. */
  readonly terminations = new Map<string, Termination>();
  readonly #instances = new Map<string, { nodeName: string; instance: Instance }>();
  readonly #waiting = new Map<string, (() => void)[]>();

  constructor(
    private readonly world: World,
    private readonly pods: SimulatedPods,
  ) {
    for (const node of world.cluster.nodes()) this.#launch(node);
    world.subscribe((change) => {
      if (change.kind === 'nodes' && change.after && !change.before) this.#launch(change.after);
    });
  }

  /** A poll that could only repeat `previous` is answered when the instance changes, which spares a long wait its polls. */
  carryOut(effect: CloudEffect, previous: Outcome | undefined, answer: (outcome: Outcome) => void): void {
    const { instanceId } = effect;
    const instance = this.#instances.get(instanceId)?.instance;
    switch (effect.type) {
      case 'DescribeInstance':
        if (instance && previous?.type === 'Described' && previous.instance === instance) {
          const retry = (): void => this.carryOut(effect, previous, answer);
          this.#waiting.set(instanceId, [...(this.#waiting.get(instanceId) ?? []), retry]);
        } else {
          answer({ type: 'Described', instance });
        }
        break;
      case 'ReadProtection':
        answer({ type: 'Protection', isProtected: false });
        break;
      case 'TerminateInstance':
        this.terminate(instanceId);
        answer({ type: 'TerminationAccepted', state: 'shutting-down' });
        break;
      case 'DescribeGroup':
        // A disruption that was under way when the forecast began may ask. It then goes on as for a plain instance.
        answer({ type: 'GroupDescribed', group: undefined });
        break;
      case 'ChangeGroup':
        answer({ type: 'Failed', message: 'the simulated cloud has no groups' });
        break;
    }
  }

  terminate(instanceId: string): void {
    const nodeName = this.#instances.get(instanceId)?.nodeName;
    if (nodeName === undefined || this.terminations.has(instanceId)) return;
    const { agenda, assumptions } = this.world;
    const termination: Termination = { nodeName, requestedAtMs: agenda.nowMs };
    this.terminations.set(instanceId, termination);
    this.#setState(instanceId, 'shutting-down');
    agenda.after(assumptions.shutdownMs, () => {
      termination.terminatedAtMs = agenda.nowMs;
      this.pods.powerOff(nodeName);
      this.#setState(instanceId, 'terminated');
    });
  }

  #launch({ name, instanceId: id, addresses, createdAtMs }: Node): void {
    if (id === undefined || this.#instances.has(id)) return;
    const tags = { [CLUSTER_TAGS.eks]: SIMULATED_CLUSTER_NAME };
    this.#instances.set(id, {
      nodeName: name,
      instance: { id, state: 'running', tags, addresses, launchedAtMs: createdAtMs },
    });
  }

  #setState(instanceId: string, state: Instance['state']): void {
    const entry = this.#instances.get(instanceId);
    if (entry) entry.instance = { ...entry.instance, state };
    const waiting = this.#waiting.get(instanceId) ?? [];
    this.#waiting.delete(instanceId);
    for (const retry of waiting) retry();
  }
}
