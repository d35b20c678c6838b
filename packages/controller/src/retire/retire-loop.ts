import { inTurn, isActive, Triggers } from '@lastcall/core';
import { WorkQueue, type WorkResult } from '@lastcall/kube';
import type { Context, Loop } from '../context.ts';
import { describeError } from '../errors.ts';
import { guard } from './guard-node.ts';
import { PodRemover } from './pod-remover.ts';
import { RecordRunner } from './record-runner.ts';

const CONCURRENCY = 64;

/** Drives every NodeDisruption. The key is the node's name, so that the records of one node never race each other. */
export function startRetiring(context: Context): Loop {
  const { cluster, log, nowMs } = context;
  const pods = new PodRemover(context);
  const triggers = new Triggers(cluster);
  const runners = new Map<string, { name: string; runner: RecordRunner }>();
  const onError = (node: string, error: unknown): void =>
    log.warn({ node, error: describeError(error) }, 'a write failed; retrying');

  async function handle(nodeName: string): Promise<WorkResult | undefined> {
    const records = cluster.disruptionsOf(nodeName);
    let wakeAtMs = Number.POSITIVE_INFINITY;
    const topics = new Set<string>();
    for (const { name, uid } of inTurn(records)) {
      const record = cluster.caches.disruptions.get(name);
      if (record?.uid !== uid) continue;
      const runner = runners.get(uid)?.runner ?? new RecordRunner(context, pods, () => queue.add(nodeName));
      if (isActive(record)) runners.set(uid, { name, runner });
      const decision = await runner.step(record);
      if (!decision) return void queue.add(nodeName);
      wakeAtMs = Math.min(wakeAtMs, decision.wakeAtMs);
      for (const topic of decision.interests) topics.add(topic);
    }
    triggers.follow(nodeName, topics);
    return { wakeAtMs };
  }

  const queue = new WorkQueue({ handle, nowMs, onError, concurrency: CONCURRENCY });
  // A queue of its own: adding a finalizer to thousands of Nodes, or failing to, must not delay a deadline.
  const guards = new WorkQueue({ handle: (nodeName) => guard(context, nodeName), nowMs, onError, concurrency: 8 });
  context.metrics.trackQueue('disruptions', queue);
  context.metrics.trackQueue('nodes', guards);

  const look = (nodeName: string, alsoGuard: boolean): void => {
    if (cluster.disruptionsOf(nodeName).length > 0) queue.add(nodeName);
    else triggers.follow(nodeName, new Set());
    if (alsoGuard) guards.add(nodeName);
  };
  const unsubscribe = cluster.subscribe((change) => {
    if (change.kind === 'disruptions' && change.before) {
      const { before, after } = change;
      if (after?.uid !== before.uid || !isActive(after)) runners.delete(before.uid);
    }
    const alsoGuard = change.kind === 'nodes' || change.kind === 'pools' || change.kind === 'disruptions';
    for (const nodeName of triggers.nodesFor(change)) look(nodeName, alsoGuard);
  });
  for (const nodeName of triggers.everyNode()) look(nodeName, true);
  queue.start();
  guards.start();

  return {
    async stop(): Promise<void> {
      unsubscribe();
      await Promise.all([queue.stop(), guards.stop()]);
      await Promise.allSettled(
        [...runners].map(([uid, { name, runner }]) =>
          runner.stop(() => {
            const record = cluster.caches.disruptions.get(name);
            return record?.uid === uid ? record : undefined;
          }),
        ),
      );
    },
  };
}
