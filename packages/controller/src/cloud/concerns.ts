import { isDeepStrictEqual } from 'node:util';
import { ANNOTATIONS } from '@lastcall/api';
import { type Change, type Cluster, type Disruption, membershipOf, type Node, replacementNodeOf } from '@lastcall/core';

/** The instances of the Nodes that Lastcall manages. */
function managedInstanceIds(cluster: Cluster): string[] {
  return [...cluster.nodes()].flatMap((node) =>
    node.instanceId && membershipOf(cluster, node).type === 'Managed' ? node.instanceId : [],
  );
}

function hasLooseEnd(record: Disruption): boolean {
  const action = record.spec.lifecycleAction;
  return (action !== undefined && !action.completed) || replacementNodeOf(record) !== undefined;
}

/**
 * The few objects that the cloud's loops look after, kept from the snapshot's changes so that no tick walks the cluster.
 * An object stays until the snapshot shows that it needs nothing, so a call that fails is asked for again.
 */
export class Concerns {
  readonly #cluster: Cluster;
  readonly #records = new Map<string, Disruption>();
  readonly #markedNodes = new Set<string>();
  #instanceIds: ReadonlySet<string> | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    for (const after of cluster.disruptions()) this.saw({ kind: 'disruptions', before: undefined, after });
    for (const after of cluster.nodes()) this.saw({ kind: 'nodes', before: undefined, after });
  }

  /** The records that have a replacement Node, or a lifecycle action that is not complete. */
  records(): Iterable<Disruption> {
    return this.#records.values();
  }

  /** The names of the Nodes that are marked as replacements. */
  markedNodes(): Iterable<string> {
    return this.#markedNodes;
  }

  /** Of the managed Nodes. It is the same set until something changes that could alter it. */
  instanceIds(): ReadonlySet<string> {
    this.#instanceIds ??= new Set(managedInstanceIds(this.#cluster));
    return this.#instanceIds;
  }

  /** Must be told of every change. */
  saw({ kind, before, after }: Change): void {
    if (kind === 'disruptions') {
      if (after && hasLooseEnd(after)) this.#records.set(after.name, after);
      else this.#records.delete((after ?? before)?.name ?? '');
    } else if (kind === 'nodes') {
      this.#sawNode(before, after);
    } else if (kind === 'pools' && !isDeepStrictEqual(before?.selector, after?.selector)) {
      this.#instanceIds = undefined;
    }
  }

  #sawNode(before: Node | undefined, after: Node | undefined): void {
    if (after && ANNOTATIONS.replacementFor in after.annotations) this.#markedNodes.add(after.name);
    else if (before) this.#markedNodes.delete(before.name);
    if (before?.instanceId !== after?.instanceId || !isDeepStrictEqual(before?.labels, after?.labels)) {
      this.#instanceIds = undefined;
    }
  }
}
