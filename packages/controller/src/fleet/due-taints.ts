import { setTimeout as sleep } from 'node:timers/promises';
import { hasDueTaint, membershipOf, type Node, type TaintEffect, taintsWhenDue } from '@lastcall/core';
import { hasStatus, resources, WorkQueue } from '@lastcall/kube';
import type { Context } from '../context.ts';
import { describeError } from '../errors.ts';

const CONCURRENCY = 8;
/** Taints only steer the scheduler, so a start waits for them this long at most. */
const PATIENCE_MS = 2000;
const POLL_MS = 20;

/** Keeps the due taint on the right nodes, on a queue of its own so that thousands of patches delay no decision. */
export class DueTaints {
  readonly queue: WorkQueue;
  readonly #context: Context;
  /** By pool, then by the node's UID: the changes that the pool's latest decision asked for. */
  readonly #wanted = new Map<string, ReadonlyMap<string, boolean>>();
  readonly #failing = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
    this.queue = new WorkQueue({
      concurrency: CONCURRENCY,
      nowMs: () => context.nowMs(),
      handle: (name) => this.#reconcile(name),
      onError: (name, error) => {
        const level = this.#failing.has(name) ? 'debug' : 'warn';
        this.#failing.add(name);
        context.log[level]({ node: name }, `cannot change the due taint: ${describeError(error)}`);
      },
    });
  }

  want(poolName: string, effects: readonly TaintEffect[]): void {
    if (effects.length === 0) this.#wanted.delete(poolName);
    else this.#wanted.set(poolName, new Map(effects.map(({ node, due }) => [node.uid, due])));
    for (const { node } of effects) if (!this.#failing.has(node.name)) this.queue.add(node.name);
  }

  /** Takes the taint off a node that no pool manages any more. */
  sweep(node: Node): void {
    if (hasDueTaint(node) && this.#isDue(node) === false) this.queue.add(node.name);
  }

  /** Resolves when these taints are on, have failed, or have taken too long. */
  async applied(effects: readonly TaintEffect[]): Promise<void> {
    const untilMs = performance.now() + PATIENCE_MS;
    const isPending = ({ node: { name }, due }: TaintEffect): boolean => {
      const node = this.#context.cluster.node(name);
      return due && node !== undefined && !hasDueTaint(node) && !this.#failing.has(name);
    };
    while (effects.some(isPending) && performance.now() < untilMs) await sleep(POLL_MS);
  }

  #isDue(node: Node): boolean | undefined {
    const membership = membershipOf(this.#context.cluster, node);
    return membership.type === 'Managed' ? this.#wanted.get(membership.pool.name)?.get(node.uid) : false;
  }

  async #reconcile(name: string): Promise<void> {
    const node = this.#context.cluster.node(name);
    const due = node && this.#isDue(node);
    if (node && due !== undefined && due !== hasDueTaint(node)) await this.#patch(node, due);
    this.#failing.delete(name);
  }

  /** The list is replaced whole, so the patch applies to one version of the Node. */
  async #patch(node: Node, due: boolean): Promise<void> {
    const { client, cluster } = this.#context;
    const { name, resourceVersion } = node;
    const patch = { metadata: { resourceVersion }, spec: { taints: taintsWhenDue(node, due) } };
    try {
      cluster.caches.nodes.observe(await client.patch(resources.nodes, { name }, 'merge', patch));
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
      if ((await cluster.reread('nodes', node))?.resourceVersion === resourceVersion) throw error;
      this.queue.add(name);
    }
  }
}
