import { describeInstances, type InstanceState, type ReservationsXml } from './instances.ts';
import {
  type CloudBackend,
  type CloudRequest,
  type CloudResponse,
  listParam,
  parseXml,
  queryRequest,
  xmlResponse,
} from './wire.ts';

/** When an instance was told to terminate, and when it had. */
export interface Shutdown {
  instanceId: string;
  requestedMs: number;
  terminatedMs?: number;
}

interface TerminationsXml {
  instancesSet?: { item?: { instanceId: string; currentState: InstanceState; previousState: InstanceState }[] };
}

const SHUTTING_DOWN: InstanceState = { code: '32', name: 'shutting-down' };
const TERMINATED: InstanceState = { code: '48', name: 'terminated' };

/** The backend terminates at once. This shows an instance as `shutting-down` for a while first, as EC2 does. */
export class Shutdowns {
  readonly log = new Map<string, Shutdown>();
  defaultMs = 0;
  readonly durationsMs = new Map<string, number>();
  readonly listeners = new Set<(instanceId: string) => void>();
  #terminationsUnderWay = 0;

  async handle(request: CloudRequest, next: CloudBackend): Promise<CloudResponse> {
    if (request.service === 'ec2' && request.action === 'TerminateInstances') return this.#terminate(request, next);
    if (request.service === 'ec2' && request.action === 'DescribeInstances') return this.#describe(request, next);
    return next(request);
  }

  finish(instanceId: string): void {
    const shutdown = this.log.get(instanceId);
    if (!shutdown || shutdown.terminatedMs !== undefined) return;
    shutdown.terminatedMs = Date.now();
    for (const listener of this.listeners) listener(instanceId);
  }

  #begin(instanceId: string, requestedMs: number): void {
    if (this.log.has(instanceId)) return;
    this.log.set(instanceId, { instanceId, requestedMs });
    const durationMs = this.durationsMs.get(instanceId) ?? this.defaultMs;
    if (durationMs === 0) this.finish(instanceId);
    else if (Number.isFinite(durationMs)) setTimeout(() => this.finish(instanceId), durationMs).unref();
  }

  /** The state to show for an instance that the backend has terminated, perhaps in a call that has yet to return. */
  #stateOf(instanceId: string, terminating: boolean): InstanceState {
    const shutdown = this.log.get(instanceId);
    return (shutdown ? shutdown.terminatedMs === undefined : terminating) ? SHUTTING_DOWN : TERMINATED;
  }

  async #terminate(request: CloudRequest, next: CloudBackend): Promise<CloudResponse> {
    const requestedMs = Date.now();
    this.#terminationsUnderWay++;
    try {
      const response = await next(request);
      if (response.status !== 200) {
        // A call that fails for one instance may have terminated others.
        for (const each of await describeInstances(next, listParam(request.params, 'InstanceId'))) {
          if (each.instanceState.name === TERMINATED.name) this.#begin(each.instanceId, requestedMs);
        }
        return response;
      }
      const content = parseXml<TerminationsXml>(response.body);
      for (const change of content.instancesSet?.item ?? []) {
        change.currentState = this.#stateOf(change.instanceId, true);
        if (this.log.has(change.instanceId)) change.previousState = change.currentState;
        this.#begin(change.instanceId, requestedMs);
      }
      return xmlResponse('TerminateInstancesResponse', content);
    } finally {
      this.#terminationsUnderWay--;
    }
  }

  async #describe(request: CloudRequest, next: CloudBackend): Promise<CloudResponse> {
    const { states, params } = widenStateFilter(request.params);
    const response = await next(states ? queryRequest('ec2', request.action, params) : request);
    if (response.status !== 200 || !response.body.includes(TERMINATED.name)) return response;

    const content = parseXml<ReservationsXml>(response.body);
    const reservations = content.reservationSet?.item ?? [];
    for (const { instancesSet } of reservations) {
      for (const instance of instancesSet.item) {
        if (instance.instanceState.name !== TERMINATED.name) continue;
        instance.instanceState = this.#stateOf(instance.instanceId, this.#terminationsUnderWay > 0);
        // EC2 takes its addresses from a terminated instance; moto does not.
        if (instance.instanceState !== TERMINATED) continue;
        Object.assign(instance, { privateIpAddress: undefined, privateDnsName: '', networkInterfaceSet: '' });
      }
      instancesSet.item = instancesSet.item.filter((each) => states?.includes(each.instanceState.name) ?? true);
    }
    const item = reservations.filter(({ instancesSet }) => instancesSet.item.length > 0);
    return xmlResponse('DescribeInstancesResponse', { ...content, reservationSet: { item } });
  }
}

/** A filter on the state must also fetch the backend's terminated instances, some of which are only shutting down. */
function widenStateFilter(params: Record<string, string>): { states?: string[]; params: Record<string, string> } {
  const name = Object.keys(params).find(
    (key) => /^Filter\.\d+\.Name$/.test(key) && params[key] === 'instance-state-name',
  );
  if (name === undefined) return { params };
  const prefix = name.replace(/Name$/, 'Value');
  const states = listParam(params, prefix);
  return { states, params: { ...params, [`${prefix}.${states.length + 1}`]: TERMINATED.name } };
}
