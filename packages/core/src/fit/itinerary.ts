import type { Node } from '../model/node.ts';
import type { Pod } from '../model/pod.ts';
import { type Host, unmetBy } from './hosts.ts';
import type { Mover, Scene } from './movers.ts';
import { Openings } from './openings.ts';
import { portsClash } from './placement.ts';

export interface Move {
  readonly pod: Pod;
  /** The name of a node that could take the pod. The scheduler may well choose another. */
  readonly to: string;
}

/** One way in which the movers could land. It fills the fullest hosts, so that the emptiest remain free to go. */
export class Itinerary {
  #landed = new Map<string, Node>();
  /** By name, the hosts that have received pods, as they are afterwards. */
  #receivers = new Map<string, Host>();

  copy(): Itinerary {
    const copy = new Itinerary();
    copy.#landed = new Map(this.#landed);
    copy.#receivers = new Map(this.#receivers);
    return copy;
  }

  receives(nodeName: string): boolean {
    return this.#receivers.has(nodeName);
  }

  place(mover: Mover, scene: Scene): Move | undefined {
    const { demand, placement } = mover.shape;
    const { hostPorts = [] } = placement;
    const openings = new Openings(mover, scene, this.#landed);
    const limits = openings.spread().map((rule) => ({ rule, floor: rule.floor() }));
    const host = openings
      .first()
      .map((each) => this.#receivers.get(each.node.name) ?? each)
      .findLast(
        (each) =>
          !unmetBy(each, demand) &&
          !portsClash(hostPorts, each.ports) &&
          limits.every(({ rule, floor }) => rule.podsToClose(each.node.labels[rule.topologyKey] ?? '', floor) > 0),
      );
    if (!host) return undefined;
    const { node } = host;
    const free = [...host.free];
    for (const { resource, amount } of demand) free[resource] = (free[resource] ?? 0) - amount;
    this.#landed.set(mover.pod.uid, node);
    this.#receivers.set(node.name, { node, free, ports: [...host.ports, ...hostPorts] });
    return { pod: mover.pod, to: node.name };
  }
}
