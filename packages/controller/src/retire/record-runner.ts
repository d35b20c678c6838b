import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '@lastcall/api';
import { type Decision, type Disruption, decide, type Effect, Journal } from '@lastcall/core';
import type { Context } from '../context.ts';
import { carryOut, URGENT } from './carry-out.ts';
import type { PodRemover } from './pod-remover.ts';
import { deleteExpired, isPinned, setPinned, storeStatus } from './records.ts';

/** A status that no effect waits for is stored at most this often, so a drain costs a few writes and not one per pod. */
const STATUS_INTERVAL_MS = 500;
const CONFIRMED_FOR_MS = 2000;
const CONFIRM_TIMEOUT_MS = 400;

/** Acts on the decisions for one record. Effects run in the background, so that a call that hangs delays no deadline. */
export class RecordRunner {
  readonly #context: Context;
  readonly #pods: PodRemover;
  readonly #onOutcome: () => void;
  readonly #journal = new Journal();
  readonly #running = new Set<Promise<void>>();
  #storedAtMs = 0;
  #confirmedAtMs = 0;
  #stopped = false;

  constructor(context: Context, pods: PodRemover, onOutcome: () => void) {
    this.#context = context;
    this.#pods = pods;
    this.#onOutcome = onOutcome;
  }

  /**
   * Decides and acts once. Each write to the record shows in the snapshot and so brings another step. Undefined means that
   * the decision was overtaken and not acted on.
   */
  async step(record: Disruption): Promise<Pick<Decision, 'wakeAtMs' | 'interests'> | undefined> {
    const context = this.#context;
    const decision = this.#decide(record);
    if (decision.record === 'pinned' && !isPinned(record) && !record.deleted) {
      await setPinned(context, record, true);
      return undefined;
    }

    if (isIrreversible(decision, record) && context.nowMs() - this.#confirmedAtMs > CONFIRMED_FOR_MS) {
      // A watch can fall silent without failing, and must not hide a hold. The deadline does not wait on the answer.
      const options = { ...URGENT, signal: AbortSignal.timeout(CONFIRM_TIMEOUT_MS) };
      await context.cluster.rereadMembership(record.spec.nodeName, options).catch(() => undefined);
      this.#confirmedAtMs = context.nowMs();
      return this.step(record);
    }

    const changed = differs(decision, record);
    if (changed && decision.storeFirst && !(await this.#store(record, decision))) return undefined;
    this.#journal.punctuality = decision.punctuality;
    for (const effect of decision.effects) this.#launch(record, decision, effect);

    if (changed && !decision.storeFirst) {
      const dueAtMs = this.#storedAtMs + STATUS_INTERVAL_MS;
      if (context.nowMs() < dueAtMs) return { ...decision, wakeAtMs: Math.min(decision.wakeAtMs, dueAtMs) };
      await this.#store(record, decision);
    } else if (!changed && isFinal(record.status.phase) && decision.record !== 'pinned') {
      if (isPinned(record)) await setPinned(context, record, false);
      else if (decision.record === 'expired' && !record.deleted) await deleteExpired(context, record);
    }
    return decision;
  }

  /** Withdraws the calls that have not been sent, waits for the rest, and stores what they brought. */
  async stop(current: () => Disruption | undefined): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#running);
    const record = current();
    if (!record || !this.#context.isLeader()) return;
    const decision = this.#decide(record);
    if (differs(decision, record) && !decision.storeFirst) await this.#store(record, decision);
  }

  #decide(record: Disruption): Decision {
    const { cluster, settings, nowMs } = this.#context;
    return decide({ record, cluster, settings, journal: this.#journal, nowMs: nowMs() });
  }

  #store(record: Disruption, { status }: Decision): Promise<boolean> {
    this.#storedAtMs = this.#context.nowMs();
    return storeStatus(this.#context, record, status);
  }

  #launch(record: Disruption, { status }: Decision, effect: Effect): void {
    const { cluster, log, nowMs } = this.#context;
    const isWanted = (): boolean => {
      const phase = cluster.caches.disruptions.get(record.name)?.status.phase;
      return (
        !this.#stopped && (phase === status.phase || (phase !== undefined && phase !== 'Undoing' && !isFinal(phase)))
      );
    };
    this.#journal.start(effect, nowMs());
    const running = carryOut(this.#context, this.#pods, effect, isWanted).then((outcome) => {
      const repeated = isDeepStrictEqual(outcome, this.#journal.last(effect.key)?.outcome);
      const fields = { node: record.spec.nodeName, disruption: record.name, call: effect.key, outcome: outcome.type };
      if (outcome.type === 'Failed' && !repeated)
        log.warn({ ...fields, error: outcome.message }, 'a call failed; retrying');
      else log.debug(fields, 'a call finished');
      this.#journal.finish(effect, outcome, nowMs());
      this.#running.delete(running);
      this.#onOutcome();
    });
    this.#running.add(running);
  }
}

function differs({ status }: Decision, record: Disruption): boolean {
  // JSON drops the fields that are undefined, as the API server would.
  return status !== record.status && !isDeepStrictEqual(JSON.parse(JSON.stringify(status)), record.status);
}

function isIrreversible({ status, effects }: Decision, record: Disruption): boolean {
  const terminates = status.phase === 'Terminating' && record.status.phase !== 'Terminating';
  return terminates || effects.some(({ type }) => type === 'Force');
}
