import { setTimeout as sleep } from 'node:timers/promises';
import type { CloudFacts } from '@lastcall/core';
import type { Context, Loop } from '../context.ts';
import { Chores } from './chores.ts';
import { Concerns } from './concerns.ts';
import { EarlyNotices } from './early-notices.ts';
import { Inventory } from './inventory.ts';
import { LifecycleActions } from './lifecycle-actions.ts';
import { actOn } from './notices.ts';
import { readQueue } from './queue-loop.ts';
import { tendReplacements } from './replacements.ts';
import { warner } from './warner.ts';

const TEND_EVERY_MS = 500;

export interface LiveCloudFacts extends CloudFacts {
  /** Calls `listener` after facts have changed, until the returned function is called. */
  subscribe(listener: () => void): () => void;
}

/** Looks after what disruptions hold outside their own Node. It reads only the snapshot until something is to be done. */
async function tend(context: Context, concerns: Concerns, early: EarlyNotices, signal: AbortSignal): Promise<void> {
  const chores = new Chores(warner(context.log, 'a call failed; retrying'));
  const actions = new LifecycleActions(context, chores);
  while (!signal.aborted) {
    actions.tend(concerns.records());
    tendReplacements(context, concerns, chores);
    for (const notice of early.due(concerns, context.nowMs())) {
      const act = (): Promise<void> => actOn(context, notice, early).then(() => early.forget(notice));
      chores.start(`${notice.type} ${notice.instanceId}`, act);
    }
    await sleep(TEND_EVERY_MS, undefined, { signal }).catch(() => {});
  }
  await chores.finished();
}

export function startCloudLoops(context: Context): Loop & { readonly facts: LiveCloudFacts } {
  const { cloud, cluster, log, settings } = context;
  const stopping = new AbortController();
  const { signal } = stopping;
  const concerns = new Concerns(cluster);
  const unsubscribe = cluster.subscribe((change) => concerns.saw(change));
  const warn = warner(log, 'could not read from AWS; nothing that depends on it is chosen');
  const facts = new Inventory({
    cloud,
    instanceIds: () => concerns.instanceIds(),
    onError: (error) => signal.aborted || warn(error),
  });
  void facts.run(signal);

  const queue = settings.interruptionQueue;
  const early = new EarlyNotices();
  const writers = settings.dryRun
    ? []
    : [tend(context, concerns, early, signal), queue && readQueue(context, queue, early, signal)];
  return {
    facts,
    async stop(): Promise<void> {
      stopping.abort();
      unsubscribe();
      await Promise.all(writers);
    },
  };
}
