import { FINALIZER, NODE_DISRUPTIONS, type NodeDisruption } from '@lastcall/api';
import { describeError } from '@lastcall/controller';
import {
  type Cluster,
  type Disruption,
  finalizerPatch,
  isActive,
  type Node,
  type Pod,
  projectDisruption,
  projectNode,
  qualifiedName,
  unsurgePatch,
} from '@lastcall/core';
import { hasStatus, type KubeClient, type Resource, resources } from '@lastcall/kube';
import { closingStatus, halfDoneIn, halfDoneOn, undoNode } from './undoing.ts';

const ATTEMPTS = 5;
const REPLICA_SETS: Resource = { ...resources.deployments, plural: 'replicasets', kind: 'ReplicaSet' };
const BACKGROUND = { priority: 'background' } as const;

export interface Entry {
  readonly kind: 'Node' | 'Pod' | 'NodeDisruption';
  readonly name: string;
  readonly message: string;
}

/** Undoes Lastcall's marks object by object. One that fails is noted, and does not stop the others. */
export class Releaser {
  readonly undone: Entry[] = [];
  readonly halfDone: Entry[] = [];
  readonly failed: Entry[] = [];

  constructor(
    private readonly client: KubeClient,
    private readonly cluster: Cluster,
    private readonly dryRun: boolean,
  ) {}

  /** The finalizer goes last: a record that is being deleted vanishes with it. */
  record(first: Disruption): Promise<void> {
    const { name } = first;
    const reread = async (): Promise<Disruption | undefined> => {
      const raw = await this.client.get<NodeDisruption>(NODE_DISRUPTIONS, { name });
      return raw && projectDisruption(raw);
    };
    for (const message of isActive(first) ? halfDoneIn(first) : []) {
      this.halfDone.push({ kind: 'Node', name: first.spec.nodeName, message });
    }
    return this.#attempt('NodeDisruption', name, first, reread, async (record) => {
      const status = closingStatus(record, this.client.clock.nowMs());
      const pinned = record.finalizers.includes(FINALIZER);
      let { resourceVersion } = record;
      if (status && !this.dryRun) {
        const patch = { metadata: { uid: record.uid, resourceVersion }, status: { ...status, blockers: null } };
        const target = { name, subresource: 'status' };
        const stored = await this.client.patch<NodeDisruption>(NODE_DISRUPTIONS, target, 'merge', patch, BACKGROUND);
        resourceVersion = stored.metadata.resourceVersion ?? resourceVersion;
      }
      if (pinned) await this.#patch(NODE_DISRUPTIONS, { name }, finalizerPatch({ ...record, resourceVersion }, false));
      return [status && `end as ${status.phase}`, pinned && 'remove finalizer'].filter(Boolean).join(', ');
    });
  }

  node(first: Node): Promise<void> {
    const { name } = first;
    const reread = async (): Promise<Node | undefined> => {
      const raw = await this.client.get<never>(resources.nodes, { name });
      return raw && projectNode(raw);
    };
    return this.#attempt('Node', name, first, reread, async (node) => {
      const undoing = undoNode(node, this.cluster.disruptionsOf(name));
      if (!undoing) return '';
      await this.#patch(resources.nodes, { name }, undoing.patch);
      for (const message of halfDoneOn(node)) this.halfDone.push({ kind: 'Node', name, message });
      return `remove ${undoing.marks.join(', ')}`;
    });
  }

  /** The patch names the pod's UID and no version, so a conflict means that the pod is gone. */
  pod(pod: Pod): Promise<void> {
    const patch = unsurgePatch(pod);
    const { namespace, traits } = pod;
    const replicaSet = traits.surgedFrom;
    if (!patch || !replicaSet || pod.deletion) return Promise.resolve();
    const name = qualifiedName(pod);
    const gone = async (): Promise<undefined> => undefined;
    return this.#attempt('Pod', name, pod, gone, async () => {
      await this.#patch(resources.pods, { namespace, name: pod.name }, patch);
      if (!(await this.client.get(REPLICA_SETS, { namespace, name: replicaSet }))) {
        const message = `its ReplicaSet ${replicaSet} is gone, so nothing will remove it; delete it yourself`;
        this.halfDone.push({ kind: 'Pod', name, message });
      }
      return `hand back to ReplicaSet ${replicaSet}`;
    });
  }

  async #patch(resource: Resource, target: { name: string; namespace?: string }, patch: object): Promise<void> {
    if (!this.dryRun) await this.client.patch(resource, target, 'merge', patch, BACKGROUND);
  }

  /** `undo` says what it did, or nothing. After a conflict it runs again on a fresh read. */
  async #attempt<T>(
    kind: Entry['kind'],
    name: string,
    first: T,
    reread: () => Promise<T | undefined>,
    undo: (object: T) => Promise<string>,
  ): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        const object = attempt === 1 ? first : await reread();
        const message = object && (await undo(object));
        if (message) this.undone.push({ kind, name, message });
        return;
      } catch (error) {
        if (hasStatus(error, 404)) return;
        if (hasStatus(error, 409) && attempt < ATTEMPTS) continue;
        this.failed.push({ kind, name, message: describeError(error) });
        return;
      }
    }
  }
}
