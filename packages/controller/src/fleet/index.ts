import { choosing, isOutdated, isSameJson, type Pool, type PoolDecision, Witness } from '@lastcall/core';
import { WorkQueue, type WorkResult } from '@lastcall/kube';
import type { LiveCloudFacts } from '../cloud/index.ts';
import type { Context, Loop } from '../context.ts';
import { describeError } from '../errors.ts';
import { Agenda } from './agenda.ts';
import { Rehearsal } from './dry-run.ts';
import { DueTaints } from './due-taints.ts';
import { inSlices } from './slices.ts';
import { watchFleet } from './triggers.ts';
import { start, storePoolStatus } from './writes.ts';

/** Taints first, so that pods move once; then the ledger; then the records that it accounts for. */
async function carryOut(context: Context, taints: DueTaints, pool: Pool, decision: PoolDecision): Promise<void> {
  const marks = decision.effects.filter((effect) => effect.type === 'Taint');
  const starts = decision.effects.filter((effect) => effect.type !== 'Taint');
  taints.want(pool.name, marks);
  if (starts.some(({ reason }) => reason !== 'Empty')) await taints.applied(marks);
  if (isOutdated(decision, context.cluster, context.nowMs())) return;
  // A pool that has changed is decided again, by the change itself.
  if (!isSameJson(pool.status, decision.status) && !(await storePoolStatus(context, pool, decision.status))) return;
  const results = await Promise.allSettled(starts.map((effect) => start(context, pool, effect)));
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Chooses nodes for every pool, and keeps each pool's status. */
export function startFleet(context: Context, facts: LiveCloudFacts): Loop {
  const { cluster, log } = context;
  const nowMs = (): number => context.nowMs();
  const witness = new Witness(nowMs());
  const rehearsal = context.settings.dryRun ? new Rehearsal(context) : undefined;
  const taints = rehearsal ? undefined : new DueTaints(context);

  async function handle(name: string): Promise<WorkResult> {
    const stored = cluster.pool(name);
    if (!stored) {
      agenda.forget(name);
      rehearsal?.forget(name);
      taints?.want(name, []);
      return {};
    }
    const pool = rehearsal?.recall(stored) ?? stored;
    agenda.begin();
    const input = { cluster, pool, cloud: facts, history: witness, nowMs: nowMs(), staleForMs: cluster.staleForMs() };
    const { result: decision, costMs } = await inSlices(choosing(input));
    agenda.end(name, decision, costMs);
    rehearsal?.note(pool, decision);
    if (taints) await carryOut(context, taints, pool, decision);
    return { wakeAtMs: decision.wakeAtMs };
  }

  // One pool at a time: pacing spans pools, so each decision must see the starts of the one before.
  const queue = new WorkQueue({
    handle,
    nowMs,
    concurrency: 1,
    onError: (pool, error) => log.warn({ pool }, `cannot act on the pool, and will try again: ${describeError(error)}`),
  });
  const agenda = new Agenda(queue, nowMs);
  const unwatch = watchFleet(context, facts, { queue, agenda, witness, taints });
  context.metrics.trackQueue('pools', queue);
  taints?.queue.start();
  queue.start();
  return {
    async stop(): Promise<void> {
      unwatch();
      await Promise.all([queue.stop(), taints?.queue.stop()]);
    },
  };
}
