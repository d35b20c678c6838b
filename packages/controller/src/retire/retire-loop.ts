import { type Effect, inTurn, isActive, type Kind, Triggers } from '@lastcall/core';
import { WorkQueue, type WorkResult } from '@lastcall/kube';
import type { Context, Loop } from '../context.ts';
import { describeError } from '../errors.ts';
import { crewOf } from './crew.ts';
import { guard } from './guard-node.ts';
import { RecordRunner } from './record-runner.ts';

const CONCURRENCY = 64;
/** A pass looks at every pod of its node, so news of single pods is gathered for a moment after each. */
const POD_NEWS_REST = { leastMs: 20, perNodeMs: 2, mostMs: 1000 } as const;

/** Drives every NodeDisruption. The key is the node's name, so that the records of one node never race each other. */
export function startRetiring(context: Context): Loop {
  const { cluster, log, nowMs } = context;
  const triggers = new Triggers(cluster);
  const runners = new Map<string, { name: string; runner: RecordRunner }>();
  const crew = crewOf(context, () => runners.size);
  const passedAtMs = new Map<string, number>();
  const onError = (node: string, error: unknown): void =>
    log.warn({ node, error: describeError(error) }, 'a write failed; retrying');

  async function handle(nodeName: string): Promise<WorkResult | undefined> {
    const records = cluster.disruptionsOf(nodeName);
    if (records.some(isActive)) passedAtMs.set(nodeName, nowMs());
    else passedAtMs.delete(nodeName);
    let wakeAtMs = Number.POSITIVE_INFINITY;
    const topics = new Set<string>();
    for (const { name, uid } of inTurn(records)) {
      const record = cluster.caches.disruptions.get(name);
      if (record?.uid !== uid) continue;
      const runner = runners.get(uid)?.runner ?? new RecordRunner(context, crew, (effect) => onNews(nodeName, effect));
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

  function addAfterRest(nodeName: string): void {
    const { leastMs, perNodeMs, mostMs } = POD_NEWS_REST;
    const restedAtMs = (passedAtMs.get(nodeName) ?? 0) + Math.min(mostMs, leastMs + perNodeMs * runners.size);
    if (nowMs() >= restedAtMs) queue.add(nodeName);
    else queue.addAt(nodeName, restedAtMs);
  }

  function onNews(nodeName: string, effect?: Effect): void {
    if (effect?.type === 'Evict' || effect?.type === 'Force') addAfterRest(nodeName);
    else queue.add(nodeName);
  }

  const look = (nodeName: string, kind: Kind): void => {
    if (cluster.disruptionsOf(nodeName).length === 0) {
      triggers.follow(nodeName, new Set());
      passedAtMs.delete(nodeName);
    } else if (kind === 'pods') addAfterRest(nodeName);
    else queue.add(nodeName);
    if (kind === 'nodes' || kind === 'pools' || kind === 'disruptions') guards.add(nodeName);
  };
  const unsubscribe = cluster.subscribe((change) => {
    if (change.kind === 'disruptions' && change.before) {
      const { before, after } = change;
      if (after?.uid !== before.uid || !isActive(after)) runners.delete(before.uid);
    }
    for (const nodeName of triggers.nodesFor(change)) look(nodeName, change.kind);
  });
  for (const nodeName of triggers.everyNode()) look(nodeName, 'nodes');
  queue.start();
  guards.start();

  return {
    async stop(): Promise<void> {
      unsubscribe();
      await Promise.all([queue.stop(), guards.stop()]);
      await Promise.allSettled([...runners].map(([uid, { name, runner }]) => runner.stop({ name, uid })));
    },
  };
}
