import { deploymentTopic, isActive, pdbTopic, siblingsTopic } from '@lastcall/core';
import type { Change, LiveCluster } from '../live-cluster.ts';

/** Works out which nodes a change calls for another look at, at a cost that follows the change and not the cluster. */
export class Triggers {
  readonly #cluster: LiveCluster;
  readonly #nodesByTopic = new Map<string, Set<string>>();
  readonly #topicsByNode = new Map<string, ReadonlySet<string>>();

  constructor(cluster: LiveCluster) {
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
        return sides(change).map(({ name }) => name);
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
