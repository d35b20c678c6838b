import { type Change, type Cluster, type Disruption, isActive, isLeading } from '../model/index.ts';
import { siblingsTopic } from './cast.ts';
import { pdbTopic } from './evictions.ts';
import { deploymentTopic } from './surge.ts';

/** The order in which one node's records are decided: the leader, and then the oldest, which leads if none does. */
export function inTurn(records: readonly Disruption[]): Disruption[] {
  return records.toSorted(
    (a, b) =>
      Number(isLeading(b)) - Number(isLeading(a)) || a.createdAtMs - b.createdAtMs || (a.name < b.name ? -1 : 1),
  );
}

/** Works out which nodes a change calls for another look at, at a cost that follows the change and not the cluster. */
export class Triggers {
  readonly #cluster: Cluster;
  readonly #nodesByTopic = new Map<string, Set<string>>();
  readonly #topicsByNode = new Map<string, ReadonlySet<string>>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Replaces the topics that a node's decisions depend on. */
  follow(nodeName: string, topics: ReadonlySet<string>): void {
    for (const topic of this.#topicsByNode.get(nodeName) ?? []) {
      const nodes = this.#nodesByTopic.get(topic);
      if (nodes?.delete(nodeName) && nodes.size === 0) this.#nodesByTopic.delete(topic);
    }
    for (const topic of topics)
      this.#nodesByTopic.set(topic, (this.#nodesByTopic.get(topic) ?? new Set()).add(nodeName));
    if (topics.size > 0) this.#topicsByNode.set(nodeName, topics);
    else this.#topicsByNode.delete(nodeName);
  }

  everyNode(): string[] {
    return [
      ...[...this.#cluster.disruptions()].map(({ spec }) => spec.nodeName),
      ...[...this.#cluster.nodes()].map(({ name }) => name),
    ];
  }

  nodesFor(change: Change): string[] {
    switch (change.kind) {
      case 'nodes':
        return [...sides(change).map(({ name }) => name), ...this.#following('Nodes')];
      case 'disruptions':
        return sides(change).map(({ spec }) => spec.nodeName);
      case 'pools': {
        const settings = (pool: typeof change.after): string =>
          JSON.stringify([pool?.uid, pool?.generation, pool?.annotations]);
        return settings(change.before) === settings(change.after) ? [] : this.everyNode();
      }
      case 'pods':
        return sides(change).flatMap((pod) => [
          ...this.#ifInFlight(pod.nodeName),
          ...this.#following(siblingsTopic(pod)),
        ]);
      case 'attachments':
        return sides(change).flatMap(({ nodeName }) => this.#ifInFlight(nodeName));
      case 'pdbs':
        return sides(change).flatMap((pdb) => this.#following(pdbTopic(pdb)));
      case 'deployments':
        return sides(change).flatMap(({ namespace, name }) => this.#following(deploymentTopic(namespace, name)));
      case 'volumeClaims':
      case 'volumes':
        return [];
    }
  }

  #ifInFlight(nodeName: string): string[] {
    return this.#cluster.disruptionsOf(nodeName).some(isActive) ? [nodeName] : [];
  }

  #following(topic: string): string[] {
    return [...(this.#nodesByTopic.get(topic) ?? [])];
  }
}

function sides<T>({ before, after }: { before: T | undefined; after: T | undefined }): T[] {
  return [before, after].filter((side) => side !== undefined);
}
